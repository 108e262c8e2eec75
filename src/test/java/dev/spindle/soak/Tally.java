package dev.spindle.soak;

import java.util.EnumMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;

/** The figures and failures of a soak. Any thread may add to them. */
final class Tally {
  /** How an exchange ended. Every byte that came back was checked, whichever it is. */
  enum Outcome {
    WHOLE,
    /** The client reset it, or asked the server to. */
    RESET,
    /** A killed worker, a lost datagram or a timeout cut it, and the client could tell. */
    CUT
  }

  private static final int BYTES = Outcome.values().length;

  final Queue<String> failures = new ConcurrentLinkedQueue<>();
  private final Map<Service, long[]> rows = new EnumMap<>(Service.class);
  private final Map<String, Long> events = new ConcurrentSkipListMap<>();

  synchronized void add(Service service, Outcome outcome, long bytes) {
    long[] row = rows.computeIfAbsent(service, _ -> new long[BYTES + 1]);
    row[outcome.ordinal()]++;
    row[BYTES] += bytes;
  }

  void count(String event) {
    events.merge(event, 1L, Long::sum);
  }

  void fail(String problem) {
    failures.add(problem);
  }

  synchronized void print() {
    System.out.printf("%n%-12s %9s %9s %9s %12s%n", "", "whole", "reset", "cut", "MiB checked");
    rows.forEach((service, row) ->
        System.out.printf(
            "%-12s %,9d %,9d %,9d %,12d%n", service, row[0], row[1], row[2], row[BYTES] >> 20));
    events.forEach((event, times) -> System.out.printf("%,6d  %s%n", times, event));
    failures.stream().limit(40).forEach(problem -> System.out.println("FAILED: " + problem));
  }
}
