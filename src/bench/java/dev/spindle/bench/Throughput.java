package dev.spindle.bench;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Measures rate, CPU time and allocation. All servers run at once and take short slices in turn,
 * because a machine's speed can drift by more than the servers differ.
 */
record Throughput(Load.Source source, Probes probes) implements Trial {
  /** What is counted once the timing is over. */
  enum Probes {
    NONE,
    /** What Spindle allocates. */
    OURS,
    /** What every JVM allocates, and Spindle's system calls. */
    ALL
  }

  @Override
  public void run(Results results, Pace pace, Pool pool) throws InterruptedException {
    try (Scope scope = new Scope()) {
      Map<Server, Contestant> started = new HashMap<>();
      results.rounds(
          "starting", 1, s -> started.put(s, new Contestant(scope, pool.get(s), source)));
      Function<Server, Contestant> field = s -> requireNonNull(started.get(s));
      warm(results, field, pace);
      time(results, field, pace);
    }
    results.failures().keySet().forEach(pool::drop);
    if (probes == Probes.NONE) return;
    pool.afterTiming(() -> results.rounds("probing", 1, s -> probe(results, s, pace, pool)));
  }

  /** Keeps one server under load, printing its pid and then its rate each second. */
  void hold(Server server, Duration duration) throws IOException, InterruptedException {
    try (Scope scope = new Scope()) {
      Scope.Running running = scope.start(server);
      Load load = source.connect(scope, running);
      System.out.println(server.name() + " has pid " + running.process().pid());
      for (long second = 0; second < duration.toSeconds(); second++) {
        System.out.println(Report.number(load.run(Duration.ofSeconds(1)).rate()) + " ops/s");
      }
    }
  }

  private static void warm(Results results, Function<Server, Contestant> field, Pace pace)
      throws InterruptedException {
    Supplier<List<String>> cold =
        () ->
            results.servers().stream()
                .filter(s -> !results.failures().containsKey(s) && !field.apply(s).isWarm(pace))
                .map(Server::name)
                .toList();
    int most = pace.warmRounds() + pace.settleRounds();
    results.roundsWhile(
        () -> !cold.get().isEmpty(), "warming", most, s -> field.apply(s).warm(pace));
    if (!cold.get().isEmpty()) {
      results.note("Still compiling when timing began: " + String.join(", ", cold.get()) + ".");
    }
  }

  private static void time(Results results, Function<Server, Contestant> field, Pace pace)
      throws InterruptedException {
    Map<Server, List<Contestant.Sample>> samples = new HashMap<>();
    Results.Turn turn =
        server -> {
          Contestant.Sample sample = field.apply(server).run(pace.slice());
          samples.computeIfAbsent(server, s -> new ArrayList<>()).add(sample);
          record(results, server, sample);
        };
    results.rounds("timing", pace.rounds(), turn);
    results.roundsWhile(
        () -> !results.isSteady(Metric.PER_CPU), "steadying", pace.extraRounds(), turn);
    // One slice holds only a few ticks of user time, so the slices are pooled.
    samples.forEach((server, taken) -> {
      long userNanos = taken.stream().mapToLong(Contestant.Sample::userNanos).sum();
      long operations = taken.stream().mapToLong(s -> s.slice().operations()).sum();
      results.add(server, Metric.USER_CPU, userNanos / 1e3 / operations);
    });
  }

  private static void record(Results results, Server server, Contestant.Sample sample) {
    Load.Slice slice = sample.slice();
    results.add(server, Metric.RATE, slice.rate());
    results.add(server, Metric.PER_CPU, slice.operations() * 1e9 / sample.cpuNanos());
    results.add(server, Metric.BUSY, 100.0 * sample.cpuNanos() / slice.nanos());
    results.add(server, Metric.CPU, sample.cpuNanos() / 1e3 / slice.operations());
    slice.figures().forEach((metric, figure) -> results.add(server, metric, figure));
  }

  private void probe(Results results, Server server, Pace pace, Pool pool)
      throws IOException, InterruptedException {
    boolean ours = server.isSpindle() || server.isOtherBuild();
    if (!server.isJvm() || !(ours || probes == Probes.ALL)) return;
    try (Scope scope = new Scope()) {
      Contestant contestant = new Contestant(scope, pool.get(server), source);
      results.add(server, Metric.ALLOCATED, contestant.allocatedBytesPerOperation(pace.slice()));
      if (ours && probes == Probes.ALL) {
        String calls = Strace.count(contestant, pace.slice());
        results.note("System calls per operation, " + server.name() + ": " + calls);
      }
    }
  }
}
