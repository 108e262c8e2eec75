package dev.spindle.fiber;

import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What a fiber's thread runs. It is also how a thread finds its fiber: a thread's handler is one
 * field, where a thread local would be a look-up in every call and a tenth of an idle fiber's heap.
 */
abstract class Life<T extends @Nullable Object>
    implements Runnable, Thread.UncaughtExceptionHandler {
  /** Set by the fiber before its thread starts. */
  @Nullable Fiber<T> fiber;

  static <T extends @Nullable Object> Life<T> of(
      Callable<T> body, BiConsumer<Fiber<?>, @Nullable Throwable> onEnd) {
    Objects.requireNonNull(body);
    return new Life<T>() {
      @Override
      T body() throws Exception {
        return body.call();
      }

      @Override
      void onEnd(Fiber<?> ended, @Nullable Throwable failure) {
        onEnd.accept(ended, failure);
      }
    };
  }

  abstract @Nullable T body() throws Exception;

  /** Runs on the fiber, after its body. */
  abstract void onEnd(Fiber<?> ended, @Nullable Throwable failure);

  /** Names the fiber for a dump or a stall. Any thread. */
  String describe() {
    return String.valueOf(fiber);
  }

  @Override
  public final void run() {
    T value = null;
    Throwable failure = null;
    try {
      value = body();
    } catch (Throwable t) {
      failure = t;
    }
    Objects.requireNonNull(fiber).end(this, value, failure);
  }

  @Override
  public final void uncaughtException(Thread dying, Throwable thrown) {
    Objects.requireNonNull(fiber).loop().report("a fiber failed to end", thrown);
  }
}
