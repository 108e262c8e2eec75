package dev.spindle.loop;

import dev.spindle.loop.hook.Nanos;
import java.time.Duration;
import java.util.Objects;

/**
 * A task that a loop runs later, once or repeatedly, and never early. It belongs to the loop's
 * thread. A timer that is not pending holds nothing, so it needs no closing.
 */
public final class Timer {
  static final int IDLE = -1;

  private final Loop loop;
  final Runnable task;
  final long periodNanos;
  long deadline;

  /** Breaks ties, so that timers with one deadline fire in the order they were set. */
  long order;

  int phase;
  int index = IDLE;

  Timer(Loop loop, Runnable task, long periodNanos) {
    this.loop = loop;
    this.task = Objects.requireNonNull(task);
    this.periodNanos = periodNanos;
  }

  /** Sets the next firing to a delay from now, whether the timer is pending, spent or cancelled. */
  public void reset(Duration delay) {
    set(Nanos.plus(loop.now(), Nanos.of(delay)));
  }

  /** Sets the next firing to a time on the scale of {@link Loop#now}. A past time counts as now. */
  public void resetAt(long nanos) {
    // A timer that kept going back to the past would stay ahead of all the others for ever.
    set(Math.max(nanos, loop.now()));
  }

  private void set(long nanos) {
    loop.checkThread();
    if (loop.isClosed()) throw new IllegalStateException("the loop is closed");
    loop.timers.set(this, Math.max(nanos, 0));
  }

  /** Stops the timer, and returns whether it was pending. */
  public boolean cancel() {
    boolean pending = isPending();
    if (pending) loop.timers.remove(this);
    return pending;
  }

  /** Returns whether the timer will fire. */
  public boolean isPending() {
    loop.checkThread();
    return index != IDLE;
  }
}
