package dev.spindle.loop.hook;

import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** Hands errands to loops. Any thread. */
public final class Errands {
  private Errands() {}

  /** Returns false if the loop has closed, and with it everything that was on it. */
  public static boolean tryOn(Executor loop, Errand errand) {
    try {
      loop.execute(errand);
      return true;
    } catch (RejectedExecutionException e) {
      return false;
    }
  }
}
