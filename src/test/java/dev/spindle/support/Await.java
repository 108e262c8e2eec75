package dev.spindle.support;

import dev.spindle.loop.Loop;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Waits on conditions. The patience is only there to turn a hang into a failure. */
public final class Await {
  public static final Duration PATIENCE = Duration.ofSeconds(45);

  private Await() {}

  public static void until(String what, Callable<Boolean> condition) throws Exception {
    poll(what, condition, () -> LockSupport.parkNanos(2_000_000));
  }

  /** Steps a loop that belongs to the test's thread. */
  public static void stepUntil(Loop loop, String what, Callable<Boolean> condition)
      throws Exception {
    poll(what, condition, () -> loop.step(Duration.ofMillis(2)));
  }

  public static <T> T result(Future<T> future) throws Exception {
    return future.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  private static void poll(String what, Callable<Boolean> condition, Runnable between)
      throws Exception {
    long start = System.nanoTime();
    while (!condition.call()) {
      if (System.nanoTime() - start > PATIENCE.toNanos()) {
        throw new AssertionError("gave up waiting until " + what);
      }
      between.run();
    }
  }
}
