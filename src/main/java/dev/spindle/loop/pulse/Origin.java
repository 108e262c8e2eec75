package dev.spindle.loop.pulse;

import dev.spindle.loop.Outcome;
import dev.spindle.loop.Watch;
import dev.spindle.loop.hook.Errand;
import org.jspecify.annotations.Nullable;

/**
 * The stack at which a callback was registered. It is never thrown, only added as a suppressed
 * exception to what the callback throws. Any thread.
 */
public final class Origin extends Exception {
  private static final long serialVersionUID = 1;

  /** Notes the caller's stack. */
  public Origin(String kind) {
    super("the " + kind + " was registered here", null, false, true);
  }

  /** Adds this to an exception, unless a nearer origin or an earlier throw has given it one. */
  public void addTo(@Nullable Throwable thrown) {
    if (thrown == null) return;
    for (Throwable suppressed : thrown.getSuppressed()) {
      if (suppressed instanceof Origin) return;
    }
    thrown.addSuppressed(this);
  }

  /**
   * A call of the user's code.
   *
   * @param <E> what it may throw
   */
  @FunctionalInterface
  public interface Call<E extends Exception> {
    /** Makes the call. */
    void make() throws E;
  }

  /** Makes a call, and adds this to what it throws. */
  public <E extends Exception> void run(Call<E> call) throws E {
    try {
      call.make();
    } catch (Throwable t) {
      addTo(t);
      throw t;
    }
  }

  /** Returns a task that adds this to what it throws. An errand stays one. */
  public Runnable aroundTask(Runnable task) {
    Runnable traced = new Traced(this, task);
    return task instanceof Errand ? (Errand) traced::run : traced;
  }

  /** Returns the task that {@link #aroundTask} was given, or else the argument. */
  public static Runnable unwrap(Runnable task) {
    return task instanceof Traced traced ? traced.task : task;
  }

  private record Traced(Origin origin, Runnable task) implements Runnable {
    @Override
    public void run() {
      origin.run(task::run);
    }
  }

  /** Returns a watch's callback that adds this to what it throws. */
  public Watch.Callback aroundWatch(Watch.Callback callback) {
    return events -> run(() -> callback.ready(events));
  }

  /** Returns a stage's callback that adds this to what it throws. */
  public <T extends @Nullable Object> Outcome<T> aroundOutcome(Outcome<T> callback) {
    return (result, failure) -> run(() -> callback.completed(result, failure));
  }
}
