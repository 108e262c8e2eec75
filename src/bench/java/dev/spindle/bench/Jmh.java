package dev.spindle.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.results.format.ResultFormatFactory;
import org.openjdk.jmh.results.format.ResultFormatType;
import org.openjdk.jmh.runner.BenchmarkList;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** Runs the microbenchmarks in {@code dev.spindle.bench.jmh}, with allocation counts. */
final class Jmh {
  /** A target: the most that one benchmark's time may be of another's. */
  private record Contest(String name, String title, String ours, String netty, double bound) {
    boolean has(String label) {
      return ours.equals(label) || netty.equals(label);
    }
  }

  private static final List<Contest> CONTESTS =
      List.of(
          new Contest(
              "timer-set",
              "set and cancel a timer among a million",
              "Timers.setAndCancelSpindle",
              "Timers.setAndCancelNetty",
              0.5),
          new Contest(
              "timer-reset",
              "reset a timer among a million",
              "Timers.resetSpindle",
              "Timers.replaceOrResetNetty",
              0.5),
          new Contest(
              "timer-replace",
              "cancel an old timer and set a new one",
              "Timers.replaceSpindle",
              "Timers.replaceOrResetNetty",
              0.5),
          new Contest(
              "execute-one",
              "one task from another thread",
              "Execute.one spindle",
              "Execute.one netty",
              1),
          new Contest(
              "execute-burst",
              "bursts of 1,000 tasks from another thread",
              "Execute.burst spindle",
              "Execute.burst netty",
              1));

  /** A fork can settle into a speed of its own, so each contest is run this often, in pairs. */
  private static final int ROUNDS = 5;

  private Jmh() {}

  static List<String> scoredNames() {
    return CONTESTS.stream().map(Contest::name).toList();
  }

  static boolean isNamedBy(String name) {
    return name.equals("jmh") || name.startsWith("jmh:");
  }

  /** Runs what {@code jmh} or {@code jmh:REGEX} names, and returns whether all of it ran. */
  static boolean run(String name, boolean quick, Archive archive) throws IOException {
    if (Jmh.class.getResource(BenchmarkList.BENCHMARK_LIST) == null) {
      System.err.println("bench: no JMH benchmarks are on the class path");
      return false;
    }
    try {
      Collection<RunResult> first = runOnce(".*(" + name.replaceFirst("jmh:?", "") + ")", quick);
      save(first, archive);
      List<RunResult> runs = new ArrayList<>(first);
      String again =
          first.stream()
              .map(Jmh::label)
              .filter(label -> CONTESTS.stream().anyMatch(contest -> contest.has(label)))
              .map(label -> label.replaceFirst(" .*", ""))
              .collect(joining("|"));
      for (int round = 1; round < ROUNDS && !quick && !again.isEmpty(); round++) {
        runs.addAll(runOnce("(" + again + ")$", false));
      }
      for (Contest contest : CONTESTS) score(contest, runs, archive);
      return true;
    } catch (RunnerException e) {
      System.err.println("bench: " + name + " failed: " + e);
      return false;
    }
  }

  private static Collection<RunResult> runOnce(String regex, boolean quick) throws RunnerException {
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include("^dev\\.spindle\\.bench\\.jmh\\." + regex)
            .addProfiler(GCProfiler.class)
            // In place of the harness's own flags, which a fork would inherit.
            .jvmArgs(Jvm.NETTY_FLAGS.toArray(String[]::new))
            .shouldFailOnError(true);
    if (quick) {
      TimeValue brief = TimeValue.milliseconds(300);
      options.forks(1).warmupIterations(1).warmupTime(brief);
      // One, since FiberSleepers has a counter that JMH adds up over the iterations.
      options.measurementIterations(1).measurementTime(brief);
    }
    return new Runner(options.build()).run();
  }

  private static void save(Collection<RunResult> runs, Archive archive) throws IOException {
    Map<String, List<RunResult>> byClass =
        runs.stream().collect(groupingBy(run -> label(run).replaceFirst("\\..*", "")));
    for (var entry : byClass.entrySet()) {
      ByteArrayOutputStream text = new ByteArrayOutputStream();
      ResultFormatFactory.getInstance(ResultFormatType.TEXT, new PrintStream(text, true, UTF_8))
          .writeOut(entry.getValue());
      archive.save("jmh-" + entry.getKey(), "\n```\n" + text.toString(UTF_8) + "```\n", List.of());
    }
  }

  private static void score(Contest contest, Collection<RunResult> runs, Archive archive)
      throws IOException {
    Server ours = new Server("spindle", List.of(contest.ours()));
    Server netty = new Server("netty", List.of(contest.netty()));
    Results results = new Results(contest.name(), List.of(ours, netty));
    for (Server side : results.servers()) {
      runs.stream()
          .filter(run -> side.command().contains(label(run)))
          .forEach(run -> results.add(side, Metric.NANOS, run.getPrimaryResult().getScore()));
    }
    Target target = new Target(ours, List.of(netty), Metric.NANOS, contest.bound());
    Score score = Score.of(contest.name() + ": " + contest.title() + " (JMH)", target, results);
    if (score.value().isKnown()) archive.saveScores(contest.name(), List.of(score));
  }

  /** The class and method, then any parameters. */
  private static String label(RunResult run) {
    BenchmarkParams params = run.getParams();
    StringBuilder label = new StringBuilder(params.getBenchmark().replaceFirst(".*\\.jmh\\.", ""));
    for (String key : params.getParamsKeys()) label.append(' ').append(params.getParam(key));
    return label.toString();
  }
}
