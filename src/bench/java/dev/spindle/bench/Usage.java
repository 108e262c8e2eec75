package dev.spindle.bench;

import java.io.IOException;

/** What a server has taken so far, read without disturbing it. All is NaN if it has ended. */
record Usage(long atNanos, double cpuNanos, double threads, double residentMib) {
  static Usage of(Scope.Running server) {
    long pid = server.process().pid();
    long now = System.nanoTime();
    try {
      // Unlike a sum over threads, this keeps the time of those that have ended.
      var cpu = ProcessHandle.of(pid).flatMap(process -> process.info().totalCpuDuration());
      return new Usage(
          now,
          cpu.map(time -> (double) time.toNanos()).orElse(Double.NaN),
          Long.parseLong(Proc.status(pid, "Threads")),
          Proc.bytes(Proc.file(pid, "status"), "VmRSS") / (double) (1 << 20));
    } catch (IOException ended) {
      return new Usage(now, Double.NaN, Double.NaN, Double.NaN);
    }
  }

  boolean ended() {
    return Double.isNaN(threads);
  }

  double cpuPercentSince(Usage before) {
    return 100 * (cpuNanos - before.cpuNanos) / (atNanos - before.atNanos);
  }

  double cpuMicrosEach(Usage before, long exchanges) {
    return (cpuNanos - before.cpuNanos) / 1e3 / exchanges;
  }
}
