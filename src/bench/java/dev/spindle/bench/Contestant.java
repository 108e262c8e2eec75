package dev.spindle.bench;

import java.io.IOException;
import java.time.Duration;

/** A running server with its load connected. One that spins is suspended between slices. */
final class Contestant {
  /** A slice, with the CPU time that the server spent on it. */
  record Sample(Load.Slice slice, long cpuNanos, long userNanos) {}

  private static final String COMPILER_THREAD = "Compiler";

  private static final int QUIET_SLICES = 2;

  /** Well within the idle timeout of every server. */
  private static final Duration LONGEST_REST = Duration.ofSeconds(10);

  private final Pool.Member member;
  private final Scope.Running running;
  private final Load load;
  private int quietSlices;
  private long lastRunNanos = System.nanoTime();

  Contestant(Scope scope, Pool.Member member, Load.Source source)
      throws IOException, InterruptedException {
    this.member = member;
    running = member.running;
    resume();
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
    lastRunNanos = System.nanoTime();
    return sample;
  }

  /** Whether it has had its warming, and the JIT compiler has gone quiet under this load. */
  boolean isWarm(Pace pace) {
    return member.warmSlices >= pace.warmRounds() && quietSlices >= QUIET_SLICES;
  }

  /** Runs a slice if it needs one: to get warm, or so that no idle timeout closes a connection. */
  void warm(Pace pace) throws IOException, InterruptedException {
    if (isWarm(pace) && System.nanoTime() - lastRunNanos < LONGEST_REST.toNanos()) return;
    Counters before = Proc.cpuNanos(pid(), COMPILER_THREAD);
    long nanos = run(pace.slice()).slice().nanos();
    boolean compiling = Proc.cpuNanos(pid(), COMPILER_THREAD).since(before) > nanos / 50;
    quietSlices = compiling ? 0 : quietSlices + 1;
    member.warmSlices++;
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
