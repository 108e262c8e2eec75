package dev.spindle.tls;

import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import dev.spindle.net.Options;
import java.time.Duration;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Rations a loop's time for handshakes, so that established connections are served in between. The
 * work stays on the loop, where it costs no thread switch. The loop's thread only; the handshake
 * deadline bounds the queue.
 */
final class Handshakes implements AutoCloseable {
  /** No step of a handshake starts once a turn has spent this long on them. */
  private static final long BUDGET_NANOS = 1_000_000;

  private final Loop loop;
  private final Timer nextTurn;
  private final ArrayDeque<Handshake> waiting = new ArrayDeque<>();
  private @Nullable Handshake called;
  private long turn;
  private long spentNanos;

  private Handshakes(Loop loop) {
    this.loop = loop;
    nextTurn = loop.after(Options.NEVER, this::callWaiting);
    nextTurn.cancel();
  }

  static Handshakes of(Loop loop) {
    return loop.local(Handshakes.class, Handshakes::new);
  }

  /** Returns whether a step may run now. If not, {@link Handshake#proceed} is called later. */
  boolean admit(Handshake handshake, boolean begun) {
    if (handshake == called || (waiting.isEmpty() && hasBudget())) return true;
    // Under overload, those that have been paid for finish before their deadline wastes the work.
    if (begun) waiting.addFirst(handshake);
    else waiting.addLast(handshake);
    if (!nextTurn.isPending()) nextTurn.reset(Duration.ZERO);
    return false;
  }

  void charge(long nanos) {
    spentNanos += nanos;
  }

  private boolean hasBudget() {
    if (turn != loop.turns()) {
      turn = loop.turns();
      spentNanos = 0;
    }
    return spentNanos < BUDGET_NANOS;
  }

  private void callWaiting() {
    try {
      while (hasBudget() && (called = waiting.poll()) != null) called.proceed();
    } finally {
      called = null;
      if (!waiting.isEmpty()) nextTurn.reset(Duration.ZERO);
    }
  }

  @Override
  public void close() {
    waiting.clear();
  }
}
