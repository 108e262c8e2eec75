package dev.spindle.fiber;

import dev.spindle.loop.Loop;
import dev.spindle.loop.hook.Errand;
import dev.spindle.net.CloseReason;
import dev.spindle.net.ConnectionException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A blocking call, as something that is attempted on the loop until it succeeds. A fiber makes the
 * first attempt itself and another thread hands it to the loop; after that, callbacks {@link
 * #retry} it on behalf of the parked caller. It serves one caller at a time, and can be used again.
 */
@SuppressWarnings("serial") // The superclass is only for the lock of a Direction.
abstract class Wait extends AbstractQueuedSynchronizer {
  final Loop loop;

  /** Clearing this publishes the result to the caller. */
  private volatile @Nullable Thread caller;

  private boolean pending;
  private boolean attempting;
  private boolean abandoned;
  private @Nullable Throwable failure;

  Wait(Loop loop) {
    this.loop = loop;
  }

  /** Does what can be done now, on the loop, and returns whether the call is complete. */
  abstract boolean attempt() throws Exception;

  /** The first attempt was not enough: arranges for {@link #retry} to be called. */
  void enlist() throws IOException {}

  /** Undoes {@link #enlist}, however the call ended. */
  void withdraw() {}

  /** Throws if the caller is a callback of the loop, which would be waiting for itself. */
  static void checkMayBlock(Loop loop) {
    if (Fiber.on(loop) == null && loop.isCurrent()) {
      throw new IllegalStateException(
          "a loop's own thread and its callbacks cannot wait for it; make this call on a fiber,"
              + " from Fibers.spawn(loop, ...), or on another thread");
    }
  }

  /** Ends something on the loop: now if the caller is there, and otherwise soon. */
  static void runOn(Loop loop, Errand ending) {
    if (loop.isCurrent()) ending.run();
    else Errand.tryOn(loop, ending);
  }

  /** Returns the exception for I/O that was interrupted. The interrupt status stays as it is. */
  static IOException interruptedIo() {
    Fiber<?> fiber = Fiber.currentOrNull();
    if (fiber == null) return new InterruptedIOException("the thread was interrupted");
    return fiber.scheduler.isClosing()
        ? new ConnectionException(CloseReason.SHUTDOWN, fiber.whyStopped(), null)
        : new InterruptedIOException(fiber.whyStopped());
  }

  /** Makes a call that is not I/O, on a fiber of this loop. */
  final void awaitOnFiber() throws InterruptedException {
    Fiber<?> fiber = Fiber.current();
    loop.checkThread();
    try {
      if (!await()) throw fiber.interruption();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Makes the call, and returns false if it was interrupted before it was complete. */
  final boolean await() throws IOException {
    Thread thread = Thread.currentThread();
    Fiber<?> fiber = Fiber.currentOrNull();
    if (fiber == null ? thread.isInterrupted() : !fiber.mayGoOn()) return false;
    boolean here = fiber != null && fiber.loop() == loop;
    if (here && firstAttempt()) return outcome();
    caller = thread;
    if (!here) handOver();
    boolean interrupted = false;
    while (caller != null) {
      LockSupport.park(this);
      if (caller != null && Thread.interrupted()) {
        interrupted = true;
        giveUp(thread, here);
      }
    }
    if (interrupted) thread.interrupt();
    if (fiber != null) fiber.parked();
    return outcome();
  }

  private void handOver() throws IOException {
    checkMayBlock(loop);
    // Each of these has a parked thread, which bounds their number.
    Errand begin =
        () -> {
          if (firstAttempt()) wake();
        };
    if (!Errand.tryOn(loop, begin)) {
      throw new ConnectionException(CloseReason.SHUTDOWN, "the loop is closed", null);
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // On this scheduler a yield is exact.
  private void giveUp(Thread thread, boolean here) {
    // A decoder that logs can park the loop in the middle of taking this caller's message.
    while (here && attempting) Thread.yield();
    runOn(loop, () -> abandon(thread));
  }

  private void abandon(Thread thread) {
    if (!pending || caller != thread) return;
    abandoned = true;
    finish();
  }

  private boolean firstAttempt() {
    if (isOverAfterAttempt()) return true;
    try {
      enlist();
      pending = true;
    } catch (Throwable t) {
      failure = t;
    }
    return !pending;
  }

  private boolean isOverAfterAttempt() {
    attempting = true;
    try {
      return attempt();
    } catch (Throwable t) {
      failure = t;
      return true;
    } finally {
      attempting = false;
    }
  }

  /** Returns whether a caller is parked on this. */
  final boolean isPending() {
    return pending;
  }

  /** Attempts the call again if a caller is parked on it, and wakes the caller if that ends it. */
  final void retry() {
    if (pending && !attempting && isOverAfterAttempt()) finish();
  }

  private void finish() {
    pending = false;
    withdraw();
    wake();
  }

  private void wake() {
    Thread thread = caller;
    caller = null;
    if (thread != Thread.currentThread()) LockSupport.unpark(thread);
  }

  private boolean outcome() throws IOException {
    Throwable thrown = failure;
    if (thrown == null) {
      boolean completed = !abandoned;
      abandoned = false;
      return completed;
    }
    failure = null;
    // Made anew, so that the stack trace is the caller's and not the loop's.
    if (thrown instanceof ConnectionException e) {
      throw new ConnectionException(e.reason(), String.valueOf(e.getMessage()), e.getCause());
    }
    if (thrown instanceof IOException e) throw (IOException) e.fillInStackTrace();
    if (thrown instanceof RuntimeException e) throw e;
    if (thrown instanceof Error e) throw e;
    throw new IOException(thrown);
  }
}
