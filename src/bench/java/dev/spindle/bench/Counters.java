package dev.spindle.bench;

import java.util.Map;

/** A counter for each thread, so that a thread that ends cannot take its past out of a total. */
record Counters(Map<Long, Long> byThread) {
  long since(Counters before) {
    return byThread.entrySet().stream()
        .mapToLong(now -> now.getValue() - before.byThread.getOrDefault(now.getKey(), 0L))
        .sum();
  }
}
