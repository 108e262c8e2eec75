package dev.spindle.bench.peers;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;

/** Where a peer listens, and how it tells the harness. */
final class Listening {
  static final InetSocketAddress ANY_PORT = loopback(0);
  static final int BACKLOG = 4096;
  static final int MAX_LINE_BYTES = 1 << 20;

  private Listening() {}

  static InetSocketAddress loopback(int port) {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
  }

  /** An abstract Unix name, which the generator makes again from the number at its end. */
  static String unixName() {
    return "spindle-bench-" + ProcessHandle.current().pid();
  }

  static void announce(SocketAddress bound) {
    System.out.println(
        "listening on "
            + (bound instanceof InetSocketAddress tcp
                ? "127.0.0.1:" + tcp.getPort()
                : "unix:@" + unixName()));
  }
}
