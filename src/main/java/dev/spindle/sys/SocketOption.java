package dev.spindle.sys;

import dev.spindle.sys.shim.Shim;

/**
 * The socket options that have names here, as in socket(7), tcp(7) and ipv6(7). Each takes an int;
 * a switch is 0 or 1. {@link Sockets#setRaw} reaches all the others. Any thread.
 */
public enum SocketOption {
  SO_REUSEADDR("SOL_SOCKET"),
  /** Lets any process of the same user bind the port too, and take some of its connections. */
  SO_REUSEPORT("SOL_SOCKET"),
  SO_KEEPALIVE("SOL_SOCKET"),
  SO_BROADCAST("SOL_SOCKET"),
  /** Bytes. It reads back doubled. */
  SO_RCVBUF("SOL_SOCKET"),
  /** Bytes. It reads back doubled. */
  SO_SNDBUF("SOL_SOCKET"),
  /** Read only: the pending errno, which reading clears. */
  SO_ERROR("SOL_SOCKET"),
  /** Read only: {@link Sockets#STREAM} or {@link Sockets#DATAGRAM}. */
  SO_TYPE("SOL_SOCKET"),
  /** Read only: whether the socket is listening. */
  SO_ACCEPTCONN("SOL_SOCKET"),
  IPV6_V6ONLY("IPPROTO_IPV6"),
  TCP_NODELAY("IPPROTO_TCP"),
  /** Seconds of silence before the first keep-alive probe. */
  TCP_KEEPIDLE("IPPROTO_TCP"),
  /** Seconds between keep-alive probes. */
  TCP_KEEPINTVL("IPPROTO_TCP"),
  /** Unanswered probes before the connection fails. */
  TCP_KEEPCNT("IPPROTO_TCP"),
  /** Milliseconds that sent data may stay unacknowledged. */
  TCP_USER_TIMEOUT("IPPROTO_TCP"),
  /** The most bytes that may wait unsent in the kernel. */
  TCP_NOTSENT_LOWAT("IPPROTO_TCP");

  final int level;
  final int number;

  SocketOption(String level) {
    this.level = Shim.constant(level);
    this.number = Shim.constant(name());
  }
}
