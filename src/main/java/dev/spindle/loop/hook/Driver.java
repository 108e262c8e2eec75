package dev.spindle.loop.hook;

/**
 * Shares a loop's thread with other threads that never run in parallel with it. A loop takes one on
 * when it is made through {@code Loop.local}, and closes it after all its other parts.
 */
public interface Driver extends AutoCloseable {
  /** Receives the way to end the loop's sleep from any thread, after publishing work. */
  void attach(Runnable wake);

  /** Returns whether the calling thread is one of those that share the loop. Any thread. */
  boolean isCurrent();

  /** Runs the loop's work to its end, on a thread that can wait without stopping the others. */
  void drive(Runnable work);

  /** Returns whether a thread is ready to run, so that the loop must not sleep. */
  boolean hasWork();

  /** Lets a bounded batch of the ready threads run. Outside {@link #drive}, this does nothing. */
  void runReady();

  @Override
  void close();
}
