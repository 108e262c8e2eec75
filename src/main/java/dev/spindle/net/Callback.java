package dev.spindle.net;

import org.jspecify.annotations.Nullable;

/**
 * Takes a value on the loop's thread, on behalf of a connection. If it throws, that connection
 * {@linkplain Connection#fail fails}.
 *
 * @param <T> the type of the value
 */
@FunctionalInterface
public interface Callback<T extends @Nullable Object> {
  /** Takes the value. */
  void accept(T value) throws Exception;
}
