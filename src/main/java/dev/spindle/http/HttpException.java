package dev.spindle.http;

import java.io.IOException;

/**
 * A request is refused. Thrown from a handler, it becomes a reply with its status and its message
 * as plain text, and is not reported as a fault. Any thread may make one.
 */
public final class HttpException extends IOException {
  private static final long serialVersionUID = 1;

  private final int status;

  /**
   * Describes a refusal.
   *
   * @param status from 400 to 599
   * @param message what the client is told
   */
  public HttpException(int status, String message) {
    super(message);
    if (status < 400 || status > 599) {
      throw new IllegalArgumentException("a refusal's status is from 400 to 599, not " + status);
    }
    this.status = status;
  }

  /** Returns the status of the reply. */
  public int status() {
    return status;
  }
}
