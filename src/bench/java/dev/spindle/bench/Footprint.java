package dev.spindle.bench;

import java.io.IOException;
import java.util.List;

/** Measures what a Java server holds for each idle connection, over a baseline when it is warm. */
record Footprint(int connections) implements Trial {
  /**
   * A young generation so small that warming touches all of it, or garbage would count as resident
   * memory. A full collection that leaves no dead objects in place, or they would count as live.
   */
  private static final List<String> FLAGS = List.of("-Xmn4m", "-XX:MarkSweepDeadRatio=0");

  private static final Generator WARM_UP = new Generator("echo --connections 16 --reconnect");

  @Override
  public void run(Results results, Pace pace, Pool unused) throws InterruptedException {
    results.rounds("weighing", 1, server -> weigh(results, server, pace));
  }

  private void weigh(Results results, Server server, Pace pace)
      throws IOException, InterruptedException {
    try (Scope scope = new Scope()) {
      Scope.Running running = scope.start(server.withJvmFlags(FLAGS));
      long pid = running.process().pid();
      try (Jmx jmx = new Jmx(pid)) {
        jmx.liveHeapBytes(); // The agent's own first use belongs in the baseline.
        WARM_UP.connect(scope, running).run(pace.warmUp());
        // These take up the pages that warming left free, and have the code for more compiled.
        open(connections / 2, scope, running, pace);
        double heap = (double) jmx.liveHeapBytes();
        double resident = (double) residentBytes(jmx, pid);
        open(connections, scope, running, pace);
        results.add(server, Metric.HEAP, (jmx.liveHeapBytes() - heap) / connections);
        results.add(server, Metric.RESIDENT, (residentBytes(jmx, pid) - resident) / connections);
      }
    }
  }

  private static void open(int count, Scope scope, Scope.Running server, Pace pace)
      throws IOException, InterruptedException {
    new Generator("echo --connections " + count).connect(scope, server);
    // The JIT compiler's scratch memory, several megabytes, is freed within five seconds.
    Thread.sleep(pace.warmUp().toMillis());
  }

  private static long residentBytes(Jmx jmx, long pid) throws IOException {
    jmx.trimNativeHeap();
    return Proc.residentBytes(pid);
  }
}
