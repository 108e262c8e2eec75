package dev.spindle.bench;

import java.time.Duration;

/**
 * How long to measure. In a round, each server has one slice.
 *
 * @param warmRounds the least that a server is warmed in its life
 * @param settleRounds the most rounds of further warming, while a server is still compiling
 * @param extraRounds the most rounds of further timing, while the rounds disagree
 */
record Pace(int warmRounds, int settleRounds, int rounds, int extraRounds, Duration slice) {
  static final Pace FULL = new Pace(9, 40, 9, 18, Duration.ofMillis(600));
  static final Pace MATRIX = new Pace(25, 50, 9, 18, Duration.ofMillis(200));
  static final Pace QUICK = new Pace(1, 1, 3, 0, Duration.ofMillis(200));

  Pace withRounds(int count) {
    return new Pace(warmRounds, settleRounds, count, extraRounds, slice);
  }

  Duration warmUp() {
    return slice.multipliedBy(warmRounds);
  }
}
