package dev.spindle.net;

import dev.spindle.loop.Loop;

/**
 * Lets a report through now and then, when any peer can repeat its cause. The loop's thread only.
 */
final class Throttle {
  private static final long INTERVAL_NANOS = 10_000_000_000L;

  private long next;

  boolean admits(Loop loop) {
    long now = loop.now();
    if (now < next) return false;
    next = now + INTERVAL_NANOS;
    return true;
  }
}
