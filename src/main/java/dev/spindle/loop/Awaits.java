package dev.spindle.loop;

import dev.spindle.loop.hook.Errand;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** The stages that a loop is waiting for, kept so that each callback runs exactly once. */
final class Awaits {
  private final Loop loop;
  private final Set<Pending<?>> pending = new LinkedHashSet<>();

  Awaits(Loop loop) {
    this.loop = loop;
  }

  <T extends @Nullable Object> void add(
      CompletionStage<T> stage, Outcome<T> callback, Tasks tasks) {
    Pending<T> entry = new Pending<>(callback);
    stage.whenComplete((result, failure) -> {
      try {
        tasks.add((Errand) () -> entry.complete(result, failure));
      } catch (RejectedExecutionException _) {
        // The loop is closing, and tells the callback so itself.
      }
    });
    // Only now, so that a call that threw owes no callback. The task cannot have run yet.
    pending.add(entry);
  }

  void cancelAll() {
    for (Pending<?> entry : List.copyOf(pending)) {
      loop.guard(
          "a task", () -> entry.complete(null, new CancellationException("the loop closed")));
    }
  }

  private final class Pending<T extends @Nullable Object> {
    private final Outcome<T> callback;

    Pending(Outcome<T> callback) {
      this.callback = callback;
    }

    void complete(@Nullable T result, @Nullable Throwable failure) {
      pending.remove(this);
      boolean wrapped = failure instanceof CompletionException && failure.getCause() != null;
      callback.completed(result, failure != null && wrapped ? failure.getCause() : failure);
    }
  }
}
