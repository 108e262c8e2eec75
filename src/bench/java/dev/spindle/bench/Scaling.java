package dev.spindle.bench;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/**
 * Each model as its connections grow, all active and then mostly idle. All run at once and take
 * short slices in turn, because a machine's speed can drift by more than the models differ.
 */
final class Scaling {
  private record Slice(Crowd.Tally tally, Usage before, Usage after) {}

  /** A slice is only a few ticks of CPU time, so those are pooled. The rest is the median's. */
  private record Point(String model, int connections, List<Slice> slices) {
    Crowd.Tally tally() {
      return slices.stream()
          .map(Slice::tally)
          .sorted(Comparator.comparingDouble(Crowd.Tally::perSecond))
          .toList()
          .get(slices.size() / 2);
    }

    Slice last() {
      return slices.getLast();
    }

    long served() {
      return last().tally.held();
    }

    String outcome() {
      if (last().after.ended()) return "the server ended";
      return served() == connections ? "" : "gave out";
    }

    double cpuPercent() {
      return mean(s -> s.after.cpuPercentSince(s.before));
    }

    double cpuMicros() {
      return mean(s -> s.after.cpuMicrosEach(s.before, s.tally.answered()));
    }

    private double mean(ToDoubleFunction<Slice> value) {
      return slices.stream().mapToDouble(value).average().orElseThrow();
    }
  }

  private interface Order {
    Crowd.Tally give(Crowd crowd) throws IOException, InterruptedException;
  }

  private record Entrant(Scope.Running server, Crowd crowd) {
    String model() {
      return server.server().name();
    }

    /** A model that spins would take half of the core from the one being measured. */
    Slice take(Order order) throws IOException, InterruptedException {
      boolean spins = model().equals("busy-poll");
      if (spins) server.process().signal("CONT");
      Usage before = Usage.of(server);
      Slice slice = new Slice(order.give(crowd), before, Usage.of(server));
      if (spins) server.process().signal("STOP");
      return slice;
    }
  }

  private static final List<String> SECOND_HEAT = List.of("cached-pool", "aio");
  private static final int FEW = 10;
  private static final Duration JOINING = Duration.ofSeconds(6);

  private final Comparison run;
  private final Duration slice;
  private final int rounds;
  private final List<Point> active = new ArrayList<>();
  private final List<Point> idle = new ArrayList<>();

  Scaling(Comparison run) {
    this.run = run;
    this.slice = Duration.ofMillis(run.pick(200, 50));
    this.rounds = run.pick(5, 1);
  }

  String measure() throws IOException, InterruptedException {
    run.attempt("scaling", this::grow);
    return Comparison.fill(
            """

            ## Scaling

            Each active client sends a request as soon as its last is answered. The models take %s
            slices of %s ms each, in shuffled turns, and a row shows the median slice. A client is
            served if it has had every reply and is still connected. Clients stop joining after %s s, or
            after a second in which none is answered. The figures cover those served, and a line in a
            chart ends at the last count that its model served in full.
            """,
            rounds, slice.toMillis(), JOINING.toSeconds())
        + section("All active", "active", active)
        + section(FEW + " active, the rest idle", "idle", idle)
        + chart("threads", "Threads, all active", "threads", active, p -> p.last().after.threads())
        + chart(
            "memory",
            "Resident memory, all active",
            "MiB",
            active,
            p -> p.last().after.residentMib());
  }

  private void grow(Scope scope) throws IOException, InterruptedException {
    List<Entrant> entrants = new ArrayList<>();
    for (String model : run.among(Models.NAMES)) {
      run.progress("  warming " + model);
      Scope.Running server = scope.start(Models.server(model, ""));
      Entrant entrant = new Entrant(server, Crowd.of(scope, server, entrants.size() + 1));
      entrants.add(entrant);
      entrant.take(crowd -> crowd.hold(1, JOINING));
      entrant.take(crowd -> crowd.repeat(1, slice.multipliedBy(2L * rounds)));
    }
    for (int count : run.pick(List.of(1, 10, 100, 1000), List.of(1, 100))) heat(entrants, count);
    // Three models with a thread for each of 10,000 clients would pass a common kernel.pid_max.
    Map<Boolean, List<Entrant>> heats =
        entrants.stream().collect(partitioningBy(e -> SECOND_HEAT.contains(e.model())));
    for (boolean second : List.of(false, true)) {
      List<Entrant> field = requireNonNull(heats.get(second));
      heat(field, run.pick(10_000, 1100));
      field.forEach(entrant -> entrant.server.process().close());
    }
  }

  private void heat(List<Entrant> field, int count) throws IOException, InterruptedException {
    run.progress(Comparison.fill("  %s models at %s connections", field.size(), count));
    for (Entrant entrant : field) {
      entrant.take(crowd -> crowd.hold(count, JOINING));
      // The JIT compiler has new paths to compile once there are more clients.
      entrant.take(crowd -> crowd.repeat(count, slice.multipliedBy(2)));
    }
    List<Point> all = sample(field, count, count);
    active.addAll(all);
    idle.addAll(count <= FEW ? all : sample(field, count, FEW));
  }

  private List<Point> sample(List<Entrant> field, int connections, int busy)
      throws IOException, InterruptedException {
    Map<Entrant, Point> points = new LinkedHashMap<>();
    field.forEach(e -> points.put(e, new Point(e.model(), connections, new ArrayList<>())));
    List<Map.Entry<Entrant, Point>> order = new ArrayList<>(points.entrySet());
    for (int round = 0; round < rounds; round++) {
      Collections.shuffle(order);
      for (var turn : order) {
        turn.getValue().slices.add(turn.getKey().take(crowd -> crowd.repeat(busy, slice)));
      }
    }
    return List.copyOf(points.values());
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
    points.sort(Comparator.comparingInt(p -> Models.NAMES.indexOf(p.model)));
    for (Point p : points) {
      table.add(
          Comparison.row(
              p.model,
              p.connections,
              p.served(),
              p.tally().perSecond(),
              p.tally().p99Millis(),
              Math.rint(p.cpuPercent()),
              p.cpuMicros(),
              p.last().after.threads(),
              p.last().after.residentMib(),
              p.outcome()));
    }
    return ("\n### " + title + "\n" + table)
        + chart(
            key + "-throughput",
            title + ": throughput",
            "requests a second",
            points,
            p -> p.tally().perSecond())
        + chart(key + "-p99", title + ": p99 latency", "ms", points, p -> p.tally().p99Millis())
        + chart(key + "-cpu", title + ": CPU", "µs a request", points, Point::cpuMicros);
  }

  private static String chart(
      String key, String title, String unit, List<Point> points, ToDoubleFunction<Point> value)
      throws IOException {
    Chart chart = new Chart(title, "connections", unit);
    for (Point p : points) {
      if (p.served() == p.connections) {
        chart.add(p.model, p.connections, value.applyAsDouble(p));
      } else {
        chart.remark(p.model, Comparison.fill("served %s", p.served()));
      }
    }
    return chart.save("scaling-" + key);
  }
}
