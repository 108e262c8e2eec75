package dev.spindle.bench.jmh;

import dev.spindle.fiber.Fiber;
import dev.spindle.fiber.Fibers;
import dev.spindle.loop.Loop;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Warmup;

/** Starting a fiber and waiting for its end, against the same with a thread. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 5, time = 500, timeUnit = TimeUnit.MILLISECONDS)
public class FiberSpawn {
  private static final int FIBERS = 50_000;

  @Benchmark
  @OperationsPerInvocation(FIBERS)
  public int fiber() throws Exception {
    try (Loop loop = Loop.open()) {
      Fiber<Integer> parent =
          Fibers.spawn(
              loop,
              () -> {
                int sum = 0;
                for (int i = 0; i < FIBERS; i++) sum += Fibers.spawn(loop, () -> 1).join();
                return sum;
              });
      parent.result().whenComplete((sum, e) -> loop.stop());
      loop.run();
      return parent.join();
    }
  }

  @Benchmark
  public void thread() throws InterruptedException {
    Thread thread = new Thread(() -> {});
    thread.start();
    thread.join();
  }
}
