package dev.spindle.loop;

import dev.spindle.loop.hook.Errand;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that any thread hands to a loop. Each is pushed on a stack with one compare-and-set, so
 * no caller waits for a lock. The loop takes the whole stack at once, and turns it over.
 */
final class Tasks {
  private static final int LIMIT = 1 << 20;
  private static final int PER_TURN = 4096;

  private static final class Node {
    final Runnable task;
    @Nullable Node next;

    /** How many tasks the stack held with this one on top. */
    int height;

    Node(Runnable task) {
      this.task = task;
    }
  }

  private static final Node CLOSED = new Node(() -> {});

  private final Waker waker;

  /** Newest first, or {@link #CLOSED}. */
  private final AtomicReference<@Nullable Node> incoming = new AtomicReference<>();

  /** Oldest first. The loop's thread only. */
  private @Nullable Node batch;

  Tasks(Waker waker) {
    this.waker = waker;
  }

  void add(Runnable task) {
    Node node = new Node(task);
    Node top;
    do {
      top = incoming.get();
      if (top == CLOSED) throw new RejectedExecutionException("the loop is closed");
      node.next = top;
      node.height = top == null ? 1 : top.height + 1;
      if (node.height > LIMIT && !(task instanceof Errand)) {
        throw new RejectedExecutionException(
            LIMIT + " tasks are waiting for the loop; it is blocked, or they come too fast");
      }
    } while (!incoming.compareAndSet(top, node));
    if (top == null) waker.wake();
  }

  boolean isPending() {
    Node top = incoming.get();
    return batch != null || (top != null && top != CLOSED);
  }

  void run(Loop loop) {
    if (!isPending()) return;
    // Callers of add read this object, and a store for each task would take it from them.
    Node rest = batch == null ? reversed(incoming.getAndSet(null), null) : batch;
    try {
      for (int left = PER_TURN; left > 0 && rest != null; left--) {
        Node node = rest;
        rest = node.next;
        // A node that has reached the old generation would keep all the later ones alive.
        node.next = null;
        loop.guard("a task", node.task);
      }
    } finally {
      batch = rest;
    }
  }

  /** Refuses further tasks. Those already accepted stay pending, in order. */
  void close() {
    Node last = incoming.getAndSet(CLOSED);
    if (last != CLOSED) batch = reversed(reversed(batch, null), reversed(last, null));
  }

  /** Returns a list turned over, and followed by a tail. */
  private static @Nullable Node reversed(@Nullable Node list, @Nullable Node tail) {
    Node first = tail;
    for (Node node = list, next; node != null; node = next) {
      next = node.next;
      node.next = first;
      first = node;
    }
    return first;
  }
}
