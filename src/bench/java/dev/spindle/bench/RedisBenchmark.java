package dev.spindle.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Load from redis-benchmark. It stops at a count, so each slice is sized by the one before. */
final class RedisBenchmark implements Load {
  private static final int PIPELINE = 16;
  private static final int CLIENTS = 50;
  private static final long FEWEST_REQUESTS = 20L * PIPELINE * CLIENTS;

  private final Scope.Running server;
  private final String test;
  private double rate;

  private RedisBenchmark(Scope.Running server, String test) {
    this.server = server;
    this.test = test;
  }

  /** The test is "set" or "get". Either way the key is set first, so that a GET finds a value. */
  static Load.Source of(String test) {
    return (scope, server) -> {
      new RedisBenchmark(server, "set").run(Duration.ZERO);
      return new RedisBenchmark(server, test);
    };
  }

  @Override
  public Slice run(Duration duration) throws IOException, InterruptedException {
    long pipelines = (long) (rate * duration.toMillis() / 1000 / PIPELINE);
    long requests = Math.max(FEWEST_REQUESTS, pipelines * PIPELINE);
    String command =
        "redis-benchmark -h 127.0.0.1 -p %s -c %s -P %s -t %s -n %s --csv"
            .formatted(server.port(), CLIENTS, PIPELINE, test, requests);
    List<String> csv = Child.run(server.server().name() + "-load", Words.of(command));
    rate = Double.parseDouble(csv.getLast().replace("\"", "").split(",", -1)[1]);
    return new Slice(requests, (long) (requests * 1e9 / rate), Map.of());
  }
}
