package dev.spindle.bench;

import java.io.IOException;
import java.time.Duration;

/** A running server with its load connected. One that spins is suspended between slices. */
final class Contestant {
  /** A slice, with the CPU time that the server spent on it. */
  record Sample(Load.Slice slice, long cpuNanos, long userNanos) {}

  private static final String COMPILER_THREAD = "Compiler";

  private final Scope.Running running;
  private final Load load;

  Contestant(Scope scope, Server server, Load.Source source)
      throws IOException, InterruptedException {
    running = scope.start(server);
    load = source.connect(scope, running);
    suspend();
  }

  long pid() {
    return running.process().pid();
  }

  Sample run(Duration duration) throws IOException, InterruptedException {
    resume();
    long user = Proc.userNanos(pid());
    Counters cpu = Proc.cpuNanos(pid(), "");
    Load.Slice slice = drive(duration);
    Sample sample =
        new Sample(slice, Proc.cpuNanos(pid(), "").since(cpu), Proc.userNanos(pid()) - user);
    suspend();
    return sample;
  }

  /** Runs a slice, and returns whether the JIT compiler took over 2% of it from the server. */
  boolean warm(Duration duration) throws IOException, InterruptedException {
    Counters before = Proc.cpuNanos(pid(), COMPILER_THREAD);
    long nanos = run(duration).slice().nanos();
    return Proc.cpuNanos(pid(), COMPILER_THREAD).since(before) > nanos / 50;
  }

  double allocatedBytesPerOperation(Duration duration) throws IOException, InterruptedException {
    resume();
    double bytes;
    try (Jmx jmx = new Jmx(pid())) {
      // The agent's classes can make the JVM discard compiled code, so warm the server again.
      jmx.allocatedBytes();
      drive(duration.multipliedBy(2));
      Counters before = jmx.allocatedBytes();
      long operations = drive(duration).operations();
      bytes = (double) jmx.allocatedBytes().since(before) / operations;
    }
    suspend();
    return bytes;
  }

  private Load.Slice drive(Duration duration) throws IOException, InterruptedException {
    Load.Slice slice = load.run(duration);
    if (slice.operations() == 0) throw new IOException("it answered nothing for a whole slice");
    return slice;
  }

  private void suspend() throws IOException, InterruptedException {
    if (running.server().spins()) running.process().signal("STOP");
  }

  private void resume() throws IOException, InterruptedException {
    if (running.server().spins()) running.process().signal("CONT");
  }
}
