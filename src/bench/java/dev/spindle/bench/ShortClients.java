package dev.spindle.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Clients that connect, make one request and close: a burst, and then a long stream. */
final class ShortClients {
  private static final int BURST = 900;
  private static final int AT_ONCE = 100;
  private static final Duration BURST_LIMIT = Duration.ofSeconds(3);
  private static final long MAX_STREAM_MILLIS = 30_000;

  /** What a model takes to start and serve the burst, and a little over. */
  private static final long SETUP_MILLIS = 1000;

  private final Comparison run;
  private final int total;
  private final Map<String, Double> rates = new LinkedHashMap<>();
  private final Table table =
      Comparison.table(
          "Model",
          "Burst served",
          "Burst ms",
          "Stream served",
          "Refused",
          "Exchanges/s",
          "p99 ms",
          "CPU µs each",
          "Threads",
          "Resident MiB",
          "Outcome");

  ShortClients(Comparison run) {
    this.run = run;
    this.total = run.pick(100_000, 1000);
  }

  String measure() throws IOException, InterruptedException {
    List<String> models = run.among(Models.NAMES);
    for (int i = 0; i < models.size(); i++) {
      String model = models.get(i);
      Duration limit = limit(models.size() - i);
      run.attempt("short: " + model, scope -> visit(scope, model, limit));
    }
    return Comparison.fill(
            """

            ## Many short clients

            Each client connects, makes one request and closes. A burst of %s at once meets a server
            that has just started. A stream of %s follows, %s at a time.
            """,
            BURST, total, AT_ONCE)
        + table
        + Chart.bars("short-clients", "Connect, request, close", "exchanges a second", rates);
  }

  /** A slow model may take more than its share of the time left, since most need less. */
  private Duration limit(int modelsLeft) {
    long spare = run.timeLeft().toMillis() - SETUP_MILLIS * modelsLeft;
    long share = Math.min(spare, 3 * spare / (2L * modelsLeft));
    return Duration.ofMillis(Math.clamp(share, SETUP_MILLIS, MAX_STREAM_MILLIS));
  }

  private void visit(Scope scope, String model, Duration limit)
      throws IOException, InterruptedException {
    Scope.Running server = scope.start(Models.server(model, ""));
    Crowd crowd = Crowd.of(scope, server, 1);
    Crowd.Tally burst = crowd.visit(BURST, BURST, BURST_LIMIT);
    Usage before = Usage.of(server);
    Crowd.Tally stream = crowd.visit(total, AT_ONCE, limit);
    Usage after = Usage.of(server);
    String outcome = "";
    if (after.ended()) {
      outcome = "the server ended";
    } else if (burst.answered() < BURST || stream.failed() > 0) {
      outcome = "gave out";
    } else if (stream.answered() < total) {
      outcome = Comparison.fill("stopped after %s s", limit.toMillis() / 1e3);
    }
    table.add(
        Comparison.row(
            model,
            burst.answered(),
            1e3 * burst.seconds(),
            stream.answered(),
            burst.failed() + stream.failed(),
            stream.perSecond(),
            stream.p99Millis(),
            after.cpuMicrosEach(before, stream.answered()),
            after.threads(),
            after.residentMib(),
            outcome));
    rates.put(model, stream.perSecond());
    run.progress(
        Comparison.fill(
            "  served %s of %s, then %s of %s", burst.answered(), BURST, stream.answered(), total));
  }
}
