package dev.spindle.net;

/** Input that a full output can hold back: a connection's, or a datagram endpoint's. */
interface Source {
  /** Stops input until each such call has had its {@link #unsuspend}. */
  void suspend();

  void unsuspend();
}
