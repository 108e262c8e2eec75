package dev.spindle.bench;

import java.time.Duration;

/**
 * How long to measure. In a round, each server has one slice.
 *
 * @param settleRounds the most rounds of further warming, while a server is still compiling
 */
record Pace(int warmRounds, int settleRounds, int rounds, Duration slice) {
  static final Pace FULL = new Pace(10, 60, 11, Duration.ofMillis(600));
  static final Pace QUICK = new Pace(1, 1, 3, Duration.ofMillis(200));

  Duration warmUp() {
    return slice.multipliedBy(warmRounds);
  }
}
