package dev.spindle.fiber;

import dev.spindle.sys.shim.Shim;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;

/**
 * Makes virtual threads that run on a given scheduler, for which the JDK has no public way. All
 * that Spindle knows of the JDK's internals is here and in {@code thread.c}. Any thread.
 */
final class VirtualThreads {
  private static final int FIRST_JDK = 21;

  static {
    Shim.bind(VirtualThreads.class, "thread");
  }

  private VirtualThreads() {}

  /**
   * Returns a factory of virtual threads with one name. The scheduler must run what it is given on
   * a platform thread, and must neither block nor throw.
   *
   * @throws UnsupportedOperationException before JDK 21, or if this JDK's internals differ
   */
  static ThreadFactory factory(String name, Executor scheduler) {
    if (Runtime.version().feature() < FIRST_JDK) {
      throw new UnsupportedOperationException(
          "fibers need JDK " + FIRST_JDK + " or later, and this is JDK " + Runtime.version());
    }
    Objects.requireNonNull(scheduler);
    try {
      // The JDK's socket pollers are virtual threads that start on first use, and would inherit
      // the scheduler of whichever thread came first.
      Class.forName("sun.nio.ch.Poller");
      Class<?> type = Class.forName("java.lang.Thread$Builder");
      Object builder = type.getMethod("name", String.class).invoke(builder0(scheduler), name);
      return (ThreadFactory) type.getMethod("factory").invoke(builder);
    } catch (ReflectiveOperationException | LinkageError e) {
      throw new UnsupportedOperationException(
          "fibers cannot run on JDK "
              + Runtime.version()
              + ", which would not give virtual threads a scheduler ("
              + e
              + "); JDK 21 and 25 do",
          e);
    }
  }

  /** Returns whether a thread is virtual, on any JDK. */
  static boolean isVirtual(Thread thread) {
    try {
      return (Boolean) Thread.class.getMethod("isVirtual").invoke(thread);
    } catch (ReflectiveOperationException e) {
      return false;
    }
  }

  private static native Object builder0(Executor scheduler);
}
