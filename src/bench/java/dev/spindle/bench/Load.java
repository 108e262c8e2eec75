package dev.spindle.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;

/** Work for one server, given a slice at a time. */
interface Load {
  /** A kind of load. Its processes belong to the scope. */
  interface Source {
    Load connect(Scope scope, Scope.Running server) throws IOException, InterruptedException;
  }

  /** What a slice got done, how long it really took, and what else the load measured. */
  record Slice(long operations, long nanos, Map<Metric, Double> figures) {
    double rate() {
      return operations * 1e9 / nanos;
    }
  }

  Slice run(Duration duration) throws IOException, InterruptedException;
}
