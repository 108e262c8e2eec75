package dev.spindle.fiber;

import dev.spindle.loop.Loop;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The calls that wait for one thing, in the order that they came. The loop's thread only. */
final class Waiters {
  private final Set<Wait> waiting = new LinkedHashSet<>();

  /** A call that waits in a line. */
  @SuppressWarnings("serial") // See Wait.
  abstract static class InLine extends Wait {
    InLine(Loop loop) {
      super(loop);
    }

    abstract Waiters line();

    @Override
    final void enlist() {
      line().waiting.add(this);
    }

    @Override
    final void withdraw() {
      line().waiting.remove(this);
    }
  }

  void retryFirst() {
    if (!waiting.isEmpty()) waiting.iterator().next().retry();
  }

  void retryAll() {
    for (Wait wait : List.copyOf(waiting)) wait.retry();
  }
}
