package dev.spindle.fiber;

import dev.spindle.loop.Loop;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Several fibers that end together: the first to fail cancels the rest, and none outlives {@link
 * #close}. The fiber that opens it joins and closes it; any code on that loop may spawn into it. It
 * keeps only the fibers that are still running.
 */
public final class Scope implements AutoCloseable {
  private static final int MAX_SUPPRESSED = 16;

  private final Fiber<?> owner = Fiber.current();
  private final Loop loop = owner.loop();
  private final Set<Fiber<?>> running = new LinkedHashSet<>();
  private final Wait allEnded =
      new Wait(loop) {
        @Override
        boolean attempt() {
          return running.isEmpty();
        }
      };
  private @Nullable Throwable failure;
  private boolean failureThrown;
  private boolean cancelled;
  private boolean closed;

  private Scope() {}

  /** Opens a scope on the calling fiber. */
  public static Scope open() {
    return new Scope();
  }

  /** Starts a fiber in this scope. After a failure or {@link #cancel}, it starts cancelled. */
  public <T extends @Nullable Object> Fiber<T> spawn(Callable<T> body) {
    loop.checkThread();
    if (closed) throw new IllegalStateException("the scope is closed");
    Fiber<T> fiber = new Fiber<>(loop, Life.of(body, this::ended));
    running.add(fiber);
    if (cancelled) fiber.cancel();
    return fiber;
  }

  /** Starts a fiber that has no result. See {@link #spawn(Callable)}. */
  public Fiber<@Nullable Void> spawn(Fibers.Task body) {
    return spawn(Fibers.callable(body));
  }

  @SuppressWarnings("ReferenceEquality") // The very same exception is meant.
  private void ended(Fiber<?> fiber, @Nullable Throwable thrown) {
    running.remove(fiber);
    if (thrown != null && thrown != failure && !fiber.isCancellation(thrown)) {
      if (failure == null) failure = thrown;
      else if (failure.getSuppressed().length < MAX_SUPPRESSED) failure.addSuppressed(thrown);
      cancel();
    }
    allEnded.retry();
  }

  /** Cancels its fibers, as when one of them has found the answer. That is not a failure. */
  public void cancel() {
    loop.checkThread();
    if (cancelled) return;
    cancelled = true;
    for (Fiber<?> fiber : List.copyOf(running)) fiber.cancel();
  }

  /**
   * Waits until all its fibers have ended.
   *
   * @throws ExecutionException if one failed, with the first failure as its cause
   */
  public void join() throws InterruptedException, ExecutionException {
    checkOwner();
    allEnded.awaitOnFiber();
    // A closing loop cancels them all at once, and their ending first is no success.
    if (failure == null && owner.mustStop()) throw owner.interruption();
    if (failure == null) return;
    failureThrown = true;
    throw new ExecutionException(failure);
  }

  /**
   * Cancels the fibers that are left and waits for them, even if interrupted. A failure that {@link
   * #join} has not thrown is reported to the loop.
   */
  @Override
  public void close() {
    checkOwner();
    if (closed) return;
    cancel();
    while (!running.isEmpty()) running.iterator().next().ended.join();
    closed = true;
    if (failure != null && !failureThrown) loop.report("a fiber of a scope threw", failure);
  }

  private void checkOwner() {
    if (Fiber.currentOrNull() != owner) {
      throw new IllegalStateException("only the fiber that opened a scope can join or close it");
    }
  }
}
