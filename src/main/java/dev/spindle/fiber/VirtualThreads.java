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
  static {
    Shim.bind(VirtualThreads.class, "thread");
  }

  private VirtualThreads() {}

  /**
   * Returns a factory of virtual threads with one name. The scheduler must run what it is given on
   * a platform thread, and must neither block nor throw.
   *
   * @throws UnsupportedOperationException if this JDK's internals differ
   */
  static ThreadFactory factory(String name, Executor scheduler) {
    Objects.requireNonNull(scheduler);
    try {
      // The JDK's socket pollers are virtual threads that start on first use, and would inherit
      // the scheduler of whichever thread came first.
      Class.forName("sun.nio.ch.Poller");
      return builder0(scheduler).name(name).factory();
    } catch (ClassNotFoundException | LinkageError e) {
      throw new UnsupportedOperationException(
          "fibers cannot run on JDK "
              + Runtime.version()
              + ", which would not give virtual threads a scheduler ("
              + e
              + "); JDK 25 does",
          e);
    }
  }

  private static native Thread.Builder builder0(Executor scheduler);
}
