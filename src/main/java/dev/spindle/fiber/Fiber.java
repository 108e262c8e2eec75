package dev.spindle.fiber;

import dev.spindle.loop.Loop;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A virtual thread that runs on a loop, from {@link Fibers#spawn}. Any thread may use this handle.
 * It needs no closing: a fiber ends when its code does, and its loop cancels it on closing.
 *
 * @param <T> the type of its result
 */
public final class Fiber<T extends @Nullable Object> {
  /** How many calls that could have parked a fiber may make in a row before it gives way. */
  private static final int CALLS_PER_RUN = 64;

  final Scheduler scheduler;
  final Thread thread;
  final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
  @Nullable Fiber<?> older;
  @Nullable Fiber<?> newer;

  /** What the carrier runs, by which a stall is traced to this fiber. */
  @Nullable Runnable continuation;

  /** How many of the {@link Fibers#within} calls that it is inside have run out of time. */
  int deadlinesPassed;

  private int calls;
  private @Nullable T value;
  private @Nullable Throwable failure;
  private volatile boolean cancelled;
  private volatile boolean observed;

  /** Starts a fiber. */
  Fiber(Loop loop, Life<T> life) {
    scheduler = Scheduler.of(loop);
    life.fiber = this;
    thread = scheduler.carrier.spawn(life);
    thread.setUncaughtExceptionHandler(life);
    scheduler.add(this);
  }

  void end(Life<T> life, @Nullable T result, @Nullable Throwable thrown) {
    value = result;
    failure = thrown;
    // A logger that writes to a channel would be closed by an interrupt that is left over.
    Thread.interrupted();
    try {
      scheduler.origins.addTo(this, thrown);
      life.onEnd(this, thrown);
    } finally {
      scheduler.remove(this);
      ended.complete(null);
    }
  }

  /** Returns the calling fiber if it belongs to this loop. */
  static @Nullable Fiber<?> on(Loop loop) {
    Fiber<?> fiber = currentOrNull();
    return fiber != null && fiber.scheduler.loop == loop ? fiber : null;
  }

  static @Nullable Fiber<?> currentOrNull() {
    return of(Thread.currentThread());
  }

  static @Nullable Fiber<?> of(Thread thread) {
    // Code may copy a thread's handler to another thread, which is no fiber for that.
    Fiber<?> fiber =
        thread.getUncaughtExceptionHandler() instanceof Life<?> life ? life.fiber : null;
    return fiber != null && fiber.thread == thread ? fiber : null;
  }

  /**
   * Returns the calling fiber.
   *
   * @throws IllegalStateException if the caller is not a fiber
   */
  public static Fiber<?> current() {
    Fiber<?> fiber = currentOrNull();
    if (fiber != null) return fiber;
    throw new IllegalStateException(
        "only a fiber can do this, and thread '"
            + Thread.currentThread().getName()
            + "' is not one; start one with Fibers.spawn(loop, ...)");
  }

  /** Returns the loop that it runs on. */
  public Loop loop() {
    return scheduler.loop;
  }

  /**
   * Waits for the result. Another fiber may call this, and so may an ordinary thread, but not a
   * callback of the same loop.
   *
   * @throws ExecutionException if the fiber threw, with that as its cause
   */
  @SuppressWarnings("NullAway") // The value is null only where T allows it.
  public T join() throws InterruptedException, ExecutionException {
    Fiber<?> caller = currentOrNull();
    if (caller == this) throw new IllegalStateException("a fiber cannot join itself");
    if (!isDone()) Wait.checkMayBlock(loop());
    observed = true;
    try {
      if (caller != null) caller.checkpoint();
      ended.get();
    } catch (InterruptedException e) {
      observed = false;
      throw caller == null ? e : caller.interruption();
    }
    if (failure != null) throw new ExecutionException(failure);
    return value;
  }

  /** Returns its result as a stage, which a callback can hand to {@link Loop#await}. */
  public CompletionStage<T> result() {
    observed = true;
    return ended.thenCompose(none ->
        failure == null
            ? CompletableFuture.completedFuture(value)
            : CompletableFuture.failedFuture(failure));
  }

  /** Returns whether it has ended. */
  public boolean isDone() {
    return ended.isDone();
  }

  /** Interrupts it once, as {@link Thread#interrupt} does. It may catch that and go on. */
  public void interrupt() {
    thread.interrupt();
  }

  /** Interrupts it, and makes each of its later waits in this package fail at once as well. */
  public void cancel() {
    cancelled = true;
    thread.interrupt();
  }

  /** Returns whether it has been cancelled, by a call, by its scope or by its loop's closing. */
  public boolean isCancelled() {
    return cancelled;
  }

  /** Returns whether its waits must fail, whatever has become of its interrupt status. */
  boolean mustStop() {
    return cancelled || deadlinesPassed > 0;
  }

  /** Returns whether a failure only says that the fiber stopped when it was cancelled. */
  boolean isCancellation(Throwable thrown) {
    if (!cancelled) return false;
    Throwable cause = thrown;
    // The bound is for a chain of causes that loops.
    for (int depth = 0; cause != null && depth < 16; depth++, cause = cause.getCause()) {
      if (cause instanceof InterruptedException || cause instanceof IOException) return true;
    }
    return false;
  }

  /** What becomes of the failure of a fiber that has no scope and no connection. */
  void reportUnobserved(@Nullable Throwable thrown) {
    if (thrown != null && !observed && !isCancellation(thrown)) {
      loop().report("a fiber threw", thrown);
    }
  }

  /** Counts a call that may not park, gives way after many, and returns false if it should stop. */
  boolean mayGoOn() {
    if (++calls >= CALLS_PER_RUN) giveWay();
    return !mustStop() && !thread.isInterrupted();
  }

  @SuppressWarnings("ThreadPriorityCheck") // On this scheduler a yield is exact.
  void giveWay() {
    calls = 0;
    Thread.yield();
  }

  void parked() {
    calls = 0;
  }

  /** Gives way if it is time to, and throws if the fiber should stop. */
  void checkpoint() throws InterruptedException {
    if (!mayGoOn()) throw interruption();
  }

  /** Clears the interrupt status, and returns an exception that says why the fiber was stopped. */
  InterruptedException interruption() {
    Thread.interrupted();
    return new InterruptedException(whyStopped());
  }

  String whyStopped() {
    if (scheduler.isClosing()) return "the loop closed";
    if (cancelled) return "the fiber was cancelled";
    return deadlinesPassed > 0 ? "the deadline passed" : "the fiber was interrupted";
  }

  /** Names it, and the connection that it serves. */
  String describe() {
    return thread.getUncaughtExceptionHandler() instanceof Life<?> life
        ? life.describe()
        : toString();
  }

  @Override
  public String toString() {
    return "fiber " + thread.threadId();
  }
}
