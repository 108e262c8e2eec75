package dev.spindle.http;

import static dev.spindle.loop.hook.Settings.count;
import static dev.spindle.loop.hook.Settings.nanos;

import dev.spindle.net.Options;
import java.time.Duration;

/**
 * What a server puts up with. Immutable, so any thread may use it: each method returns a changed
 * copy, starting from {@link #DEFAULT}. A timeout is never early, may be up to a quarter late, and
 * is turned off by {@link Options#NEVER}.
 */
public final class HttpLimits implements Cloneable {
  /** The defaults, which each method states. */
  public static final HttpLimits DEFAULT = new HttpLimits();

  private static final long SECOND = 1_000_000_000;

  int maxHeadBytes = 64 * 1024;
  int maxHeaders = 256;
  int maxBodyBytes = 16 << 20;
  long idleNanos = 75 * SECOND;
  long headNanos = 30 * SECOND;
  long bodyNanos = 60 * SECOND;
  long replyNanos = 300 * SECOND;

  private HttpLimits() {}

  /** Sets the size of the request line (414) and headers (431) together: 64 KiB, up to 16 MiB. */
  public HttpLimits maxHeadBytes(int bytes) {
    HttpLimits copy = copy();
    copy.maxHeadBytes = (int) count("maxHeadBytes", bytes, 16 << 20);
    return copy;
  }

  /** Sets how many header lines a request may have (431): 256. */
  public HttpLimits maxHeaders(int count) {
    HttpLimits copy = copy();
    copy.maxHeaders = (int) count("maxHeaders", count, Integer.MAX_VALUE);
    return copy;
  }

  /** Sets the size of a body that is read whole (413): 16 MiB, up to 1 GiB. Streams have none. */
  public HttpLimits maxBodyBytes(int bytes) {
    HttpLimits copy = copy();
    copy.maxBodyBytes = (int) count("maxBodyBytes", bytes, 1 << 30);
    return copy;
  }

  /** Sets how long a connection stays open with no request: 75 s. */
  public HttpLimits idleTimeout(Duration timeout) {
    HttpLimits copy = copy();
    copy.idleNanos = nanos("idleTimeout", timeout);
    return copy;
  }

  /** Sets the time from the first byte of a head to its last (408): 30 s. */
  public HttpLimits headTimeout(Duration timeout) {
    HttpLimits copy = copy();
    copy.headNanos = nanos("headTimeout", timeout);
    return copy;
  }

  /** Sets how long the server waits for each KiB of a body (408): 60 s. */
  public HttpLimits bodyTimeout(Duration timeout) {
    HttpLimits copy = copy();
    copy.bodyNanos = nanos("bodyTimeout", timeout);
    return copy;
  }

  /** Sets how long the handler may take to begin its reply (503): 5 minutes. */
  public HttpLimits replyTimeout(Duration timeout) {
    HttpLimits copy = copy();
    copy.replyNanos = nanos("replyTimeout", timeout);
    return copy;
  }

  private HttpLimits copy() {
    try {
      return (HttpLimits) clone();
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }
}
