package dev.spindle.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** Each model as its connections grow, all active and then mostly idle. */
final class Scaling {
  private record Point(
      String model, int connections, Crowd.Tally tally, Usage before, Usage after) {
    boolean servedAll() {
      return tally.held() == connections;
    }

    String outcome() {
      if (after.ended()) return "the server ended";
      return servedAll() ? "" : "gave out";
    }

    double cpuMicros() {
      return after.cpuMicrosEach(before, tally.answered());
    }
  }

  private static final int FEW = 10;
  private static final Duration JOINING = Duration.ofSeconds(6);

  private final Comparison run;
  private final Duration slice;
  private final List<Point> active = new ArrayList<>();
  private final List<Point> idle = new ArrayList<>();

  Scaling(Comparison run) {
    this.run = run;
    this.slice = Duration.ofMillis(run.pick(600, 50));
  }

  String measure() throws IOException, InterruptedException {
    for (String model : run.among(Models.NAMES)) {
      run.attempt("scaling: " + model, scope -> grow(scope, model));
    }
    return Comparison.fill(
            """

            ## Scaling

            Each active client sends a request as soon as its last is answered, for %s ms. A client is
            served if it has had every reply and is still connected. Clients stop joining after %s s, or
            after a second in which none is answered. The figures cover those served, and a line in a
            chart ends at the last count that its model served in full.
            """,
            slice.toMillis(), JOINING.toSeconds())
        + section("All active", "active", active)
        + section(FEW + " active, the rest idle", "idle", idle)
        + chart("threads", "Threads, all active", "threads", active, p -> p.after.threads())
        + chart("memory", "Resident memory, all active", "MiB", active, p -> p.after.residentMib());
  }

  private void grow(Scope scope, String model) throws IOException, InterruptedException {
    Scope.Running server = scope.start(Models.server(model, ""));
    Crowd crowd = Crowd.of(scope, server, 1);
    crowd.hold(1, JOINING);
    crowd.repeat(1, slice.multipliedBy(2)); // For the JIT compiler.
    for (int count : run.pick(List.of(1, 10, 100, 1000, 10_000), List.of(1, 100, 1100))) {
      crowd.hold(count, JOINING);
      Point all = sample(server, crowd, count, count);
      active.add(all);
      idle.add(count <= FEW ? all : sample(server, crowd, count, FEW));
      run.progress(Comparison.fill("  served %s of %s", all.tally.held(), count));
    }
  }

  private Point sample(Scope.Running server, Crowd crowd, int connections, int busy)
      throws IOException, InterruptedException {
    Usage before = Usage.of(server);
    Crowd.Tally tally = crowd.repeat(busy, slice);
    return new Point(server.server().name(), connections, tally, before, Usage.of(server));
  }

  private static String section(String title, String key, List<Point> points) throws IOException {
    Table table =
        Comparison.table(
            "Model",
            "Connections",
            "Served",
            "Requests/s",
            "p99 ms",
            "CPU %",
            "CPU µs each",
            "Threads",
            "Resident MiB",
            "Outcome");
    for (Point p : points) {
      table.add(
          Comparison.row(
              p.model,
              p.connections,
              p.tally.held(),
              p.tally.perSecond(),
              p.tally.p99Millis(),
              Math.rint(p.after.cpuPercentSince(p.before)),
              p.cpuMicros(),
              p.after.threads(),
              p.after.residentMib(),
              p.outcome()));
    }
    return ("\n### " + title + "\n" + table)
        + chart(
            key + "-throughput",
            title + ": throughput",
            "requests a second",
            points,
            p -> p.tally.perSecond())
        + chart(key + "-p99", title + ": p99 latency", "ms", points, p -> p.tally.p99Millis())
        + chart(key + "-cpu", title + ": CPU", "µs a request", points, Point::cpuMicros);
  }

  private static String chart(
      String key, String title, String unit, List<Point> points, ToDoubleFunction<Point> value)
      throws IOException {
    Chart chart = new Chart(title, "connections", unit);
    for (Point p : points) {
      if (p.servedAll()) {
        chart.add(p.model, p.connections, value.applyAsDouble(p));
      } else {
        chart.remark(p.model, Comparison.fill("served %s", p.tally.held()));
      }
    }
    return chart.save("scaling-" + key);
  }
}
