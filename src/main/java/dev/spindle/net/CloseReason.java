package dev.spindle.net;

/** Why a connection did not close cleanly. Any thread. */
public enum CloseReason {
  /** It could not be established: refused, unreachable, unknown by name, or out of time. */
  CONNECT_FAILED(true),
  /** The peer reset it, or the network failed. */
  BROKEN(false),
  /** The peer's input stopped in the middle of something. */
  TRUNCATED(false),
  /** The peer sent what the protocol does not allow. */
  PROTOCOL(true),
  /** {@link Connection#abort} was called. */
  ABORTED(false),
  /** Code on this side threw. The loop has reported it already. */
  HANDLER_FAILED(false),
  /** A file that was being sent could not be read, or had shrunk. */
  FILE_FAILED(true),
  /** No bytes moved for {@link Options#idleTimeout}. */
  IDLE(false),
  /** The peer took no output for {@link Options#stallTimeout}. */
  STALLED(true),
  /** More than {@link Options#maxInputBytes} were left unread. */
  INPUT_LIMIT(true),
  /** More than {@link Options#maxOutputBytes} were waiting to be sent. */
  OUTPUT_LIMIT(true),
  /** The loop passed {@linkplain Net#limitMemory its limit}, and this one was the most to blame. */
  MEMORY_LIMIT(true),
  /** Its loop closed, or its listener's time to shut down ran out. */
  SHUTDOWN(false);

  final boolean noteworthy;

  CloseReason(boolean noteworthy) {
    this.noteworthy = noteworthy;
  }
}
