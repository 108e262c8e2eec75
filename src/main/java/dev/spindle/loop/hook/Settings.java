package dev.spindle.loop.hook;

import java.time.Duration;

/** Checks the values that users give to limits, and names the limit in a refusal. Any thread. */
public final class Settings {
  private Settings() {}

  /** Returns a timeout in nanoseconds, if it is positive. */
  public static long nanos(String name, Duration timeout) {
    if (timeout.isNegative() || timeout.isZero()) {
      throw new IllegalArgumentException(
          name + " must be positive, not " + timeout + "; Options.NEVER turns it off");
    }
    return Nanos.of(timeout);
  }

  /** Returns a value, if it is from 1 to {@code max}. */
  public static long count(String name, long value, long max) {
    if (value < 1 || value > max) {
      throw new IllegalArgumentException(name + " must be from 1 to " + max + ", not " + value);
    }
    return value;
  }
}
