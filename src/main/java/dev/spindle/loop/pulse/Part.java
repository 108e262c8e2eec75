package dev.spindle.loop.pulse;

import org.jspecify.annotations.Nullable;

/**
 * A piece of a loop that can tell of itself. Any thread calls these methods, with no lock and while
 * the loop runs, so they change nothing, call none of the user's code, and expect to see state that
 * is half updated.
 */
public interface Part {
  /**
   * What holds a loop.
   *
   * @param name such as "fiber 31"
   * @param thread whose stack shows it, or null if that is not known
   */
  record Suspect(String name, @Nullable Thread thread) {}

  /** Adds a bounded number of lines to a dump. */
  void dump(Lines out);

  /** Returns what of this part is running, given the thread that runs the loop's callbacks. */
  default @Nullable Suspect suspect(Thread callbacks) {
    return null;
  }

  /** Returns the thread that runs the loop's callbacks, if this part has moved them. */
  default @Nullable Thread callbackThread() {
    return null;
  }

  /** Returns how much output it holds. */
  default long queuedBytes() {
    return 0;
  }
}
