package dev.spindle.fiber;

import dev.spindle.net.Connection;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;

/** The reading or the writing of a connection. Its callers take turns, a whole call each. */
abstract class Direction extends Wait {
  final Link link;
  final Connection connection;

  // Fair, or a fiber that writes in a loop would take it back before another could run.
  private final ReentrantLock turn = new ReentrantLock(true);

  Direction(Link link) {
    super(link.connection.loop());
    this.link = link;
    connection = link.connection;
  }

  final void lock() throws IOException {
    checkMayBlock(loop);
    try {
      turn.lockInterruptibly();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw interruptedIo();
    }
  }

  final void unlock() {
    turn.unlock();
  }
}
