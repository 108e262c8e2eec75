package dev.spindle.bench.peers;

import one.nio.http.HttpServerConfig;
import one.nio.os.NativeLibrary;
import one.nio.server.AcceptorConfig;

/** one-nio at its best: its native sockets, and one selector that runs the handlers itself. */
final class OneNio {
  private OneNio() {}

  static HttpServerConfig config(String port) {
    // It would fall back to the JDK's selector without a word.
    if (!NativeLibrary.IS_SUPPORTED) throw new IllegalStateException("libonenio.so did not load");
    AcceptorConfig acceptor = new AcceptorConfig();
    acceptor.address = "127.0.0.1";
    acceptor.port = Integer.parseInt(port);
    acceptor.backlog = Listening.BACKLOG;
    acceptor.keepAlive = false;
    HttpServerConfig config = new HttpServerConfig();
    config.acceptors = new AcceptorConfig[] {acceptor};
    config.selectors = 1;
    return config;
  }
}
