package dev.spindle.bench;

import java.util.List;

/**
 * Measures percentiles of 64 B echoes under an open-loop load. The rate is a share of what Netty on
 * epoll reaches in a closed loop on as many connections, just before.
 *
 * @param bulk whether one more connection echoes as much as it can meanwhile
 */
record Latency(int connections, int percent, boolean bulk) implements Trial {
  private static final int CAPACITY_ROUNDS = 3;

  @Override
  public void run(Results results, Pace pace, Pool pool) throws InterruptedException {
    Results closed = new Results("capacity", List.of(Servers.NETTY));
    load("echo").run(closed, pace.withRounds(CAPACITY_ROUNDS), pool);
    results.failures().putAll(closed.failures());
    if (!closed.failures().isEmpty()) return;
    double capacity = closed.median(Servers.NETTY, Metric.RATE);
    long rate = Math.max(1, Math.round(capacity * percent / 100));
    results.note(
        "Offered %s requests a second; netty's capacity was %s. Each latency includes the time by which the generator sent late."
            .formatted(Report.number((double) rate), Report.number(capacity)));
    load("paced --rate " + rate + (bulk ? " --bulk" : "")).run(results, pace, pool);
  }

  private Throughput load(String mode) {
    return new Throughput(
        new Generator(mode + " --connections " + connections), Throughput.Probes.NONE);
  }
}
