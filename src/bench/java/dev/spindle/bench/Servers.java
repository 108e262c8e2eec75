package dev.spindle.bench;

import static dev.spindle.bench.Fixtures.CERTIFICATE;
import static dev.spindle.bench.Fixtures.HAPROXY_CONFIG;
import static dev.spindle.bench.Fixtures.KEY;
import static dev.spindle.bench.Fixtures.SITE;
import static dev.spindle.bench.Server.BACKEND;
import static dev.spindle.bench.Server.PORT;

import java.util.List;

/** Every server, by its command line. Spindle's are its real commands, with their defaults. */
final class Servers {
  static final String TOOLS = "target/spindle-tools.jar";
  private static final String ONE_LOOP = " --listen 127.0.0.1:0 --loops 1";
  private static final String TLS_ECHO = "echo --tls-cert " + CERTIFICATE + " --tls-key " + KEY;
  static final String PEERS = " dev.spindle.bench.peers.";
  private static final String NETTY_CORE =
      Jvm.classPath("netty-{common,buffer,resolver,transport}*");
  private static final String NETTY_ALL = Jvm.classPath("netty-*");

  static final Server SPINDLE = spindle("spindle", "echo");
  static final Server SPINDLE_SPIN = spindle("spindle-spin", "echo --spin 50us").spinning();
  static final Server SPINDLE_FIBER = spindle("spindle-fiber", "echo --style fiber");
  static final Server SPINDLE_EXAMPLE =
      java("spindle", TOOLS + " dev.spindle.tools.examples.EchoServer 0");
  static final Server FLOOR = program("floor", "target/bench-bin/floor");
  static final Server FLOOR_SPIN =
      program("floor-spin", "target/bench-bin/floor --spin").spinning();
  static final Server FLOOR_UNIX = program("floor", "target/bench-bin/floor --unix");
  static final Server NETTY = netty("netty", NETTY_CORE, "NettyEcho epoll");
  static final Server NETTY_SPIN = netty("netty-spin", NETTY_CORE, "NettyEcho spin").spinning();
  static final Server NETTY_IO_URING = netty("netty-io_uring", NETTY_CORE, "NettyEcho io_uring");
  static final Server NETTY_NIO = netty("netty-nio", NETTY_CORE, "NettyEcho nio");
  static final Server NETTY_UNIX = netty("netty", NETTY_CORE, "NettyEcho unix");
  static final Server ONE_NIO = oneNio("OneNioEcho " + PORT);
  static final Server VIRTUAL_THREADS =
      java("virtual-threads", "target/bench-classes" + PEERS + "VirtualThreadEcho");

  static final Server SPINDLE_UDP = spindle("spindle", "udp-echo");
  static final Server NETTY_UDP = netty("netty", NETTY_CORE, "NettyUdpEcho default");
  static final Server NETTY_UDP_TUNED = netty("netty-tuned", NETTY_CORE, "NettyUdpEcho tuned");

  static final Server SPINDLE_PROXY = spindle("spindle", "proxy --to 127.0.0.1:" + BACKEND);
  static final Server NETTY_PROXY = netty("netty", NETTY_CORE, "NettyProxy " + BACKEND);
  static final Server HAPROXY =
      program(
          "haproxy",
          "env PORT=" + PORT + " BACKEND=" + BACKEND + " haproxy -db -f " + HAPROXY_CONFIG);

  static final Server SPINDLE_CHAT = spindle("spindle", "chat");
  static final Server NETTY_CHAT = netty("netty", NETTY_ALL, "NettyChat line");
  static final Server NETTY_CHAT_TUNED = netty("netty-tuned", NETTY_ALL, "NettyChat batch");

  static final Server SPINDLE_HTTP = spindle("spindle", "http --root " + SITE);
  static final Server SPINDLE_HTTP_FIBER =
      spindle("spindle-fiber", "http --style fiber --root " + SITE);
  static final Server NETTY_HTTP = netty("netty", NETTY_ALL, "NettyHttp " + SITE);
  static final Server ACTIVEJ =
      java("activej", Jvm.classPath("{activej,slf4j}-*") + PEERS + "ActiveJHttp " + SITE);
  static final Server ONE_NIO_HTTP = oneNio("OneNioHttp " + PORT + " " + SITE);

  static final Server SPINDLE_KV = spindle("spindle", "kv");
  static final Server REDIS =
      new Server(
          "redis", List.of("redis-server", "--bind", "127.0.0.1", "--port", PORT, "--save", ""));

  static final Server SPINDLE_TLS = spindle("spindle", TLS_ECHO);
  static final Server SPINDLE_CONSCRYPT =
      java(
          "spindle-conscrypt",
          TOOLS
              + ":"
              + Jvm.classPath("conscrypt-*")
              + PEERS
              + "SpindleOnConscrypt "
              + TLS_ECHO
              + ONE_LOOP);
  static final Server NETTY_TLS = nettyTls("netty", "JDK");
  static final Server NETTY_BORINGSSL = nettyTls("netty-boringssl", "OPENSSL");

  private Servers() {}

  private static Server spindle(String name, String arguments) {
    return new Server(name, Jvm.command(List.of(), "-jar " + TOOLS + " " + arguments + ONE_LOOP));
  }

  private static Server netty(String name, String classPath, String main) {
    return new Server(name, Jvm.command(Jvm.NETTY_FLAGS, "-cp " + classPath + PEERS + main));
  }

  static Server nettyForms(String form) {
    return netty("netty-" + form, NETTY_ALL, "NettyForms " + form);
  }

  private static Server oneNio(String main) {
    // The first entry has the libonenio.so that `make bench` builds.
    return java(
        "one-nio", "target/one-nio:" + Jvm.classPath("{one-nio,asm,slf4j}-*") + PEERS + main);
  }

  private static Server nettyTls(String name, String provider) {
    return netty(name, NETTY_ALL, "NettyTlsEcho " + provider + " " + CERTIFICATE + " " + KEY);
  }

  static Server java(String name, String classPathAndMain) {
    return new Server(name, Jvm.command(List.of(Jvm.NATIVE_ACCESS), "-cp " + classPathAndMain));
  }

  private static Server program(String name, String command) {
    return new Server(name, Words.of(command));
  }
}
