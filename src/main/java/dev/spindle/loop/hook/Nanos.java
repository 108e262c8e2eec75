package dev.spindle.loop.hook;

import java.time.Duration;

/** Arithmetic on times in nanoseconds, where Long.MAX_VALUE is never. Any thread. */
public final class Nanos {
  private static final long MAX_SECONDS = Long.MAX_VALUE / 1_000_000_000 - 1;

  private Nanos() {}

  /** Returns a duration in nanoseconds: 0 if negative, and Long.MAX_VALUE past 292 years. */
  public static long of(Duration duration) {
    if (duration.isNegative()) return 0;
    return duration.toSeconds() > MAX_SECONDS ? Long.MAX_VALUE : duration.toNanos();
  }

  /** Adds a delay to a time, neither negative, and gives Long.MAX_VALUE in place of overflow. */
  public static long plus(long timeNanos, long delayNanos) {
    return delayNanos > Long.MAX_VALUE - timeNanos ? Long.MAX_VALUE : timeNanos + delayNanos;
  }
}
