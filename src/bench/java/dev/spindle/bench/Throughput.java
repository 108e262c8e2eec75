package dev.spindle.bench;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * Measures rate, CPU time and allocation. All servers run at once and take short slices in turn,
 * because a machine's speed can drift by more than the servers differ.
 *
 * @param traced whether to count Spindle's system calls as well
 */
record Throughput(Load.Source source, boolean traced) implements Trial {
  @Override
  public void run(Results results, Pace pace) throws InterruptedException {
    try (Scope scope = new Scope()) {
      Map<Server, Contestant> started = new HashMap<>();
      results.rounds("starting", 1, s -> started.put(s, new Contestant(scope, s, source)));
      Function<Server, Contestant> field = s -> requireNonNull(started.get(s));
      warm(results, field, pace);
      Map<Server, List<Contestant.Sample>> samples = new HashMap<>();
      results.rounds(
          "timing",
          pace.rounds(),
          s ->
              samples
                  .computeIfAbsent(s, k -> new ArrayList<>())
                  .add(field.apply(s).run(pace.slice())));
      samples.forEach((server, taken) -> record(results, server, taken));
      results.rounds("probing", 1, s -> probe(results, s, field.apply(s), pace.slice()));
    }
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

  /** All warm for as long as any needs to, so that no idle timeout closes a connection. */
  private static void warm(Results results, Function<Server, Contestant> field, Pace pace)
      throws InterruptedException {
    Set<String> compiling = new TreeSet<>();
    Results.Turn turn =
        s -> {
          compiling.remove(s.name());
          if (field.apply(s).warm(pace.slice())) compiling.add(s.name());
        };
    results.rounds("warming", pace.warmRounds(), turn);
    results.roundsWhile(() -> !compiling.isEmpty(), "settling", pace.settleRounds(), turn);
    if (!compiling.isEmpty()) {
      results.note("Still compiling when timing began: " + String.join(", ", compiling) + ".");
    }
  }

  private static void record(Results results, Server server, List<Contestant.Sample> samples) {
    long operations = 0;
    long userNanos = 0;
    for (Contestant.Sample sample : samples) {
      Load.Slice slice = sample.slice();
      results.add(server, Metric.RATE, slice.rate());
      results.add(server, Metric.PER_CPU, slice.operations() * 1e9 / sample.cpuNanos());
      results.add(server, Metric.BUSY, 100.0 * sample.cpuNanos() / slice.nanos());
      results.add(server, Metric.CPU, sample.cpuNanos() / 1e3 / slice.operations());
      operations += slice.operations();
      userNanos += sample.userNanos();
    }
    // One slice holds only a few ticks of user time, so the slices are pooled.
    results.add(server, Metric.USER_CPU, userNanos / 1e3 / operations);
  }

  private void probe(Results results, Server server, Contestant contestant, Duration slice)
      throws IOException, InterruptedException {
    if (server.isJvm()) {
      results.add(server, Metric.ALLOCATED, contestant.allocatedBytesPerOperation(slice));
    }
    if (traced && server.isSpindle()) {
      results.note(
          "System calls per operation, " + server.name() + ": " + Strace.count(contestant, slice));
    }
  }
}
