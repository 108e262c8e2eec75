package dev.spindle.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** Gateways that call a slow service for each request, under an open loop. */
final class SlowCalls {
  private static final List<String> MODELS =
      List.of("fixed-pool", "cached-pool", "epoll", "virtual-threads", "fibers");
  private static final double DELAY_SECONDS = 2;

  /** At 4,000 a second this is 18,000 requests, so no queue can pass 20,000 descriptors. */
  private static final Duration OFFER = Duration.ofMillis(4500);

  /** Enough for the fixed pool to clear 1,000 a second, so that the next rate starts afresh. */
  private static final Duration PATIENCE = Duration.ofMillis(6500);

  private final Comparison run;
  private final int poolThreads;
  private final List<Integer> rates;
  private final Table table =
      Comparison.table(
          "Gateway",
          "Offered/s",
          "Completed/s",
          "Predicted",
          "In flight",
          "Predicted",
          "Median ms",
          "Predicted",
          "p99 ms",
          "Served",
          "Refused",
          "Unanswered",
          "Threads",
          "Resident MiB");
  private final Chart completions = chart("completions", "completions a second");
  private final Chart latency = chart("median latency", "ms");
  private final Chart threads = chart("threads", "threads");
  private final Chart memory = chart("resident memory", "MiB");

  SlowCalls(Comparison run) {
    this.run = run;
    this.poolThreads = run.pick(1000, 100);
    this.rates = run.pick(List.of(100, 1000, 4000), List.of(40, 400));
  }

  String measure() throws IOException, InterruptedException {
    for (String model : run.among(MODELS)) {
      String name = model.equals("epoll") ? "callbacks" : model;
      run.attempt("upstream: " + name, scope -> drive(scope, name));
    }
    for (int rate : rates) {
      completions.add("Little's law, no limit", rate, rate);
      completions.add(
          "Little's law, fixed pool", rate, Math.min(rate, poolThreads / DELAY_SECONDS));
    }
    return Comparison.fill(
            """

            ## A slow upstream

            Each request is a new connection, for which the gateway calls a service that takes %s s.
            Requests are sent on schedule for %s s, and latency runs from when each was due. Completions
            are counted over the last %s s of that; requests in flight, threads and memory are read at its
            end. A request is unanswered if it still waits %s s later, and a percentile that falls among
            those is left blank.

            By Little's law, requests in flight are the rate times the time that each takes. So a pool of
            %s threads completes at most %s a second, and the rest queue for ever longer.
            """,
            DELAY_SECONDS,
            OFFER.toMillis() / 1e3,
            Crowd.WINDOW.toSeconds(),
            PATIENCE.toMillis() / 1e3,
            poolThreads,
            poolThreads / DELAY_SECONDS)
        + table
        + completions.save("upstream-completions")
        + latency.save("upstream-latency")
        + threads.save("upstream-threads")
        + memory.save("upstream-memory");
  }

  private void drive(Scope scope, String name) throws IOException, InterruptedException {
    int warmUps = run.pick(5000, 200);
    String slow = "SlowService " + Math.round(1e3 * DELAY_SECONDS) + " " + warmUps;
    int upstream = scope.start(peer(name + "-upstream", slow), Child.Core.LOAD).port();
    String main =
        name.equals("callbacks") || name.equals("fibers") ? "LoopGateway" : "ThreadGateway";
    Scope.Running gateway =
        scope.start(peer(name, main + " " + name + " " + upstream + " " + poolThreads));
    Crowd crowd = Crowd.of(scope, gateway, 1);
    if (crowd.visit(warmUps, 4, Duration.ofSeconds(8)).answered() < warmUps) {
      throw new IOException("it did not answer while warming up; see " + Fixtures.LOGS);
    }
    for (int rate : rates) {
      crowd.offer(rate, OFFER, PATIENCE);
      Thread.sleep(OFFER.toMillis());
      Usage usage = Usage.of(gateway);
      Crowd.Tally tally = crowd.tally();
      record(name, rate, tally, usage);
      long offered = tally.answered() + tally.failed() + tally.unanswered();
      run.progress(
          Comparison.fill("  at %s a second, served %s of %s", rate, tally.answered(), offered));
    }
  }

  private void record(String name, int rate, Crowd.Tally tally, Usage usage) {
    double completed = tally.inWindow() / (double) Crowd.WINDOW.toSeconds();
    long offered = rate * OFFER.toMillis() / 1000;
    long slots = name.equals("fixed-pool") ? poolThreads : offered;
    long inFlight = 0;
    for (long i = 0; i < offered; i++) {
      if (i / (double) rate + predictedSeconds(i, rate, slots) >= OFFER.toMillis() / 1e3) {
        inFlight++;
      }
    }
    table.add(
        Comparison.row(
            name,
            rate,
            completed,
            Math.min(rate, name.equals("fixed-pool") ? slots / DELAY_SECONDS : rate),
            tally.inFlight(),
            inFlight,
            tally.medianMillis(),
            1e3 * predictedSeconds(offered / 2, rate, slots),
            tally.p99Millis(),
            tally.answered(),
            tally.failed(),
            tally.unanswered(),
            usage.threads(),
            usage.residentMib()));
    completions.add(name, rate, completed);
    latency.add(name, rate, tally.medianMillis());
    if (Double.isNaN(tally.medianMillis())) latency.remark(name, "then most unanswered");
    threads.add(name, rate, usage.threads());
    memory.add(name, rate, usage.residentMib());
  }

  /** Each full turn of the pool before a request adds what a turn takes over its time to arrive. */
  private static double predictedSeconds(long index, int rate, long slots) {
    long turns = index / slots;
    return DELAY_SECONDS + turns * Math.max(0, DELAY_SECONDS - slots / (double) rate);
  }

  private static Server peer(String name, String main) {
    return Servers.java(name, "target/spindle.jar:target/bench-classes" + Servers.PEERS + main);
  }

  private static Chart chart(String title, String unit) {
    return new Chart("A slow upstream: " + title, "requests offered a second", unit);
  }
}
