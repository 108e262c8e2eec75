package dev.spindle.loop;

import org.jspecify.annotations.Nullable;

/**
 * Receives the end of work that a loop awaited, on the loop's thread.
 *
 * @param <T> the type of the result
 */
@FunctionalInterface
public interface Outcome<T extends @Nullable Object> {
  /** Takes the result, or else what the work threw, with no CompletionException around it. */
  void completed(@Nullable T result, @Nullable Throwable failure);
}
