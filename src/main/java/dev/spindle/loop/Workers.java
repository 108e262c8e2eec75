package dev.spindle.loop;

import dev.spindle.loop.hook.Unclaimed;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A bounded pool of threads for work that would hold a loop: disk, blocking clients, heavy
 * computation. Any thread may use it. Its threads are daemons that start on demand and end when
 * idle, so there is nothing to close. Give slow work a pool of its own, and it cannot starve the
 * rest.
 */
public final class Workers {
  private static final Workers SHARED = new Workers("spindle-worker", 64, 65_536);
  private static final int IDLE_SECONDS = 10;

  private final String name;
  private final int maxWaiting;
  private final ThreadPoolExecutor pool;

  /** Makes a pool that runs up to {@code threads} jobs at once and queues {@code maxWaiting}. */
  public Workers(String name, int threads, int maxWaiting) {
    if (threads < 1 || maxWaiting < 1) {
      throw new IllegalArgumentException("a pool needs a thread, and room for a waiting job");
    }
    this.name = name;
    this.maxWaiting = maxWaiting;
    AtomicInteger started = new AtomicInteger();
    pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(maxWaiting),
            job -> {
              Thread thread = new Thread(job, name + "-" + started.incrementAndGet());
              thread.setDaemon(true);
              return thread;
            });
    pool.allowCoreThreadTimeOut(true);
  }

  /** Returns the pool behind {@code offload}: 64 threads and 65,536 waiting jobs, for all loops. */
  public static Workers shared() {
    return SHARED;
  }

  /**
   * Starts a job. If the pool is full, the result fails with {@link RejectedExecutionException}.
   */
  public <T extends @Nullable Object> CompletableFuture<T> submit(Callable<T> job) {
    CompletableFuture<T> result = new CompletableFuture<>();
    try {
      pool.execute(() -> run(job, result));
    } catch (RejectedExecutionException e) {
      result.completeExceptionally(
          new RejectedExecutionException(
              "the pool '"
                  + name
                  + "' is full: its "
                  + pool.getMaximumPoolSize()
                  + " threads are busy and "
                  + maxWaiting
                  + " jobs are waiting"));
    }
    return result;
  }

  private static <T extends @Nullable Object> void run(
      Callable<T> job, CompletableFuture<T> result) {
    if (result.isCancelled()) return;
    try {
      T value = job.call();
      if (!result.complete(value)) Unclaimed.release(value);
    } catch (Throwable t) {
      result.completeExceptionally(t);
    }
  }
}
