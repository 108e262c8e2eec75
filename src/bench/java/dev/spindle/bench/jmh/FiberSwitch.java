package dev.spindle.bench.jmh;

import dev.spindle.fiber.Fibers;
import dev.spindle.loop.Loop;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Warmup;

/** One switch between two fibers, against one between two threads, both by park and unpark. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(FiberSwitch.SWITCHES)
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 5, time = 500, timeUnit = TimeUnit.MILLISECONDS)
public class FiberSwitch {
  static final int SWITCHES = 50_000;

  @Benchmark
  public void fibers() throws IOException {
    Rally rally = new Rally();
    try (Loop loop = Loop.open()) {
      Fibers.spawn(loop, () -> rally.play(0));
      Fibers.spawn(loop, () -> rally.play(1)).result().whenComplete((none, e) -> loop.stop());
      loop.run();
    }
  }

  @Benchmark
  public void threads() throws InterruptedException {
    Rally rally = new Rally();
    Thread other = new Thread(() -> rally.play(1));
    other.start();
    rally.play(0);
    other.join();
  }

  private static final class Rally {
    private volatile @Nullable Thread even;
    private volatile @Nullable Thread odd;
    private volatile int next;

    void play(int side) {
      if (side == 0) even = Thread.currentThread();
      else odd = Thread.currentThread();
      for (int stroke = side; stroke < SWITCHES; stroke += 2) {
        while (next != stroke) LockSupport.park();
        next = stroke + 1;
        LockSupport.unpark(side == 0 ? odd : even);
      }
    }
  }
}
