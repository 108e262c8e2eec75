package dev.spindle.bench;

import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.runner.BenchmarkList;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** Runs the microbenchmarks in {@code dev.spindle.bench.jmh}, with allocation counts. */
final class Jmh {
  private Jmh() {}

  static boolean isNamedBy(String name) {
    return name.equals("jmh") || name.startsWith("jmh:");
  }

  /** Runs what {@code jmh} or {@code jmh:REGEX} names, and returns whether all of it ran. */
  static boolean run(String name, boolean quick) {
    if (Jmh.class.getResource(BenchmarkList.BENCHMARK_LIST) == null) {
      System.err.println("bench: no JMH benchmarks are on the class path");
      return false;
    }
    String regex = name.replaceFirst("jmh:?", "");
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include("^dev\\.spindle\\.bench\\.jmh\\..*(" + regex + ")")
            .addProfiler(GCProfiler.class)
            .jvmArgsPrepend(Jvm.NETTY_FLAGS.toArray(String[]::new))
            .shouldFailOnError(true);
    if (quick) {
      TimeValue brief = TimeValue.milliseconds(300);
      options.forks(1).warmupIterations(1).warmupTime(brief);
      options.measurementIterations(2).measurementTime(brief);
    }
    try {
      new Runner(options.build()).run();
      return true;
    } catch (RunnerException e) {
      System.err.println("bench: " + name + " failed: " + e);
      return false;
    }
  }
}
