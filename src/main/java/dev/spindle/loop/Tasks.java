package dev.spindle.loop;

import dev.spindle.loop.hook.Errand;
import java.util.ArrayDeque;
import java.util.concurrent.RejectedExecutionException;

/**
 * The tasks that any thread hands to a loop. Producers fill one queue while the loop empties
 * another, so the loop takes the lock once a batch and nothing is allocated for a task.
 */
final class Tasks {
  private static final int LIMIT = 1 << 20;
  private static final int PER_TURN = 4096;

  private final Waker waker;
  private ArrayDeque<Runnable> incoming = new ArrayDeque<>();
  private boolean closed;
  private volatile boolean hasIncoming;

  private ArrayDeque<Runnable> batch = new ArrayDeque<>();
  private boolean batchIsLarge;

  Tasks(Waker waker) {
    this.waker = waker;
  }

  void add(Runnable task) {
    synchronized (this) {
      if (closed) throw new RejectedExecutionException("the loop is closed");
      int waiting = incoming.size();
      if (waiting >= LIMIT && !(task instanceof Errand)) {
        throw new RejectedExecutionException(
            LIMIT + " tasks are waiting for the loop; it is blocked, or they come too fast");
      }
      incoming.add(task);
      if (waiting > 0) return;
      hasIncoming = true;
    }
    waker.wake();
  }

  boolean isPending() {
    return hasIncoming || !batch.isEmpty();
  }

  void run(Loop loop) {
    if (batch.isEmpty()) {
      if (!hasIncoming) return;
      swap();
    }
    for (int left = Math.min(batch.size(), PER_TURN); left > 0; left--) {
      loop.guard("a task", batch.remove());
    }
    if (batchIsLarge && batch.isEmpty()) batch = new ArrayDeque<>();
  }

  private synchronized void swap() {
    ArrayDeque<Runnable> emptied = batch;
    batch = incoming;
    incoming = emptied;
    hasIncoming = false;
    batchIsLarge = batch.size() > 16 * PER_TURN;
  }

  synchronized void close() {
    closed = true;
  }
}
