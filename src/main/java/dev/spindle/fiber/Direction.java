package dev.spindle.fiber;

import dev.spindle.net.Connection;
import java.io.IOException;

/** The reading or the writing of a connection. Its callers take turns, a whole call each. */
@SuppressWarnings("serial") // See Wait.
abstract class Direction extends Wait {
  final Link link;
  final Connection connection;

  Direction(Link link) {
    super(link.connection.loop());
    this.link = link;
    connection = link.connection;
  }

  final void lock() throws IOException {
    checkMayBlock(loop);
    try {
      acquireInterruptibly(1);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw interruptedIo();
    }
  }

  final void unlock() {
    release(1);
  }

  /** Fair, or a fiber that writes in a loop would take it back before another could run. */
  @Override
  protected final boolean tryAcquire(int one) {
    return !hasQueuedPredecessors() && compareAndSetState(0, 1);
  }

  @Override
  protected final boolean tryRelease(int one) {
    setState(0);
    return true;
  }
}
