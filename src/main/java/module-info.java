/** An epoll event loop for Linux, with sockets, timers and protocols on top. */
module dev.spindle {
  requires static org.jspecify;
  // Only for MXBeans and JFR events: the rest runs on java.base alone.
  requires static java.management;
  requires static jdk.jfr;

  exports dev.spindle.sys;
  exports dev.spindle.loop;
  exports dev.spindle.buffer;
  exports dev.spindle.net;
  exports dev.spindle.codec;
  exports dev.spindle.tls;
  exports dev.spindle.process;
  exports dev.spindle.monitor;
  exports dev.spindle.fiber;
  exports dev.spindle.http;
}
