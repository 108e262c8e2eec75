package dev.spindle.bench.jmh;

import dev.spindle.fiber.Fibers;
import dev.spindle.loop.Loop;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** The time to put a million fibers to sleep on one loop, and the heap that each then takes. */
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsAppend = "-Xmx3g")
@Warmup(iterations = 1)
@Measurement(iterations = 1)
@State(Scope.Thread)
@AuxCounters(AuxCounters.Type.EVENTS)
public class FiberSleepers {
  private static final int FIBERS = 1_000_000;
  private static final Duration NAP = Duration.ofHours(1);

  /** JMH adds this up over the measured iterations, which is why there is one. */
  public long bytesPerFiber;

  private Loop loop;
  private long clock;
  private long baseline;
  private int asleep;

  @Setup(Level.Invocation)
  public void open() throws IOException {
    loop = Loop.open(() -> clock);
    baseline = liveHeapBytes();
  }

  @Benchmark
  public void million() {
    Fibers.Task nap =
        () -> {
          asleep++;
          Fibers.sleep(NAP);
          asleep--;
        };
    for (int i = 0; i < FIBERS; i++) Fibers.spawn(loop, nap);
    while (asleep < FIBERS) loop.step();
  }

  @TearDown(Level.Invocation)
  public void weighAndWake() {
    bytesPerFiber = (liveHeapBytes() - baseline) / FIBERS;
    clock += NAP.toNanos();
    while (asleep > 0) loop.step();
    loop.close();
  }

  private static long liveHeapBytes() {
    MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
    memory.gc();
    return memory.getHeapMemoryUsage().getUsed();
  }
}
