package dev.spindle.loop;

import org.jspecify.annotations.Nullable;

/** Hears of problems that have no caller to throw to. It is called on the loop's thread. */
@FunctionalInterface
public interface Reporter {
  /** Takes a sentence on what went wrong, and the exception if a stack trace would help. */
  void report(String problem, @Nullable Throwable cause);
}
