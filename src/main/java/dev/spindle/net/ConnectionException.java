package dev.spindle.net;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A connection failed. The message names the peer and the cause. Any thread. */
public final class ConnectionException extends IOException {
  private static final long serialVersionUID = 1;

  private final CloseReason reason;

  /** Describes a failure as "the connection with ADDRESS failed: DETAIL". */
  public ConnectionException(
      CloseReason reason, Connection connection, String detail, @Nullable Throwable cause) {
    this(reason, "the " + connection + " failed: " + detail, cause);
  }

  /**
   * Describes a failure in a whole message. Thrown from a callback, it closes the connection for
   * this reason, and is not reported as a fault in the handler.
   */
  public ConnectionException(CloseReason reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.reason = reason;
  }

  /** Describes input that ended with part of a message unread. */
  public static ConnectionException truncated(Connection connection, int unreadBytes) {
    String detail = "the peer ended inside a message, with " + unreadBytes + " bytes of it unread";
    return new ConnectionException(CloseReason.TRUNCATED, connection, detail, null);
  }

  /** Returns the kind of failure. */
  public CloseReason reason() {
    return reason;
  }
}
