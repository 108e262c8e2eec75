package dev.spindle.loop.hook;

import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/**
 * A task of the library's own, such as a close, that a loop takes however many are waiting. So a
 * refusal can only mean that the loop has closed. Whoever makes these bounds their number.
 */
@FunctionalInterface
public interface Errand extends Runnable {
  /**
   * Hands one over, from any thread. Returns false if the loop has closed, and with it everything
   * that was on it.
   */
  static boolean tryOn(Executor loop, Errand errand) {
    try {
      loop.execute(errand);
      return true;
    } catch (RejectedExecutionException e) {
      return false;
    }
  }
}
