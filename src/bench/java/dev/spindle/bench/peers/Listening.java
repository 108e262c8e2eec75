package dev.spindle.bench.peers;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;

/** Where a peer listens, and how it tells the harness. */
final class Listening {
  static final InetSocketAddress ANY_PORT = loopback(0);
  static final int BACKLOG = 4096;

  private Listening() {}

  static InetSocketAddress loopback(int port) {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
  }

  static void announce(SocketAddress bound) {
    System.out.println("listening on 127.0.0.1:" + ((InetSocketAddress) bound).getPort());
  }
}
