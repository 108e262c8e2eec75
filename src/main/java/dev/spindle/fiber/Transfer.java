package dev.spindle.fiber;

import dev.spindle.buffer.Input;
import dev.spindle.net.Connection;
import java.io.IOException;

/**
 * One call of {@link BlockingConnection#transferTo}. The loop passes on what the target takes at
 * once, and wakes the caller only for a write that has to wait or to fail.
 */
final class Transfer {
  private final Link target;
  private long total;

  Transfer(Link target) {
    this.target = target;
  }

  /** Copies until the end of input, and returns how many bytes. The caller holds the lock. */
  long run(Reading source) throws IOException {
    while (source.await()) {
      int count = source.found();
      if (count < 0) return total;
      target.writing().write(source, 0, count);
      total += count;
    }
    throw Wait.interruptedIo();
  }

  /** Writes what it can, on the loop, and returns whether the caller can go on waiting. */
  boolean pass(Input in) {
    Connection out = target.connection;
    while (!in.isEmpty() && target.isFree()) {
      // A target that this filled would suspend the source, and that would outlast the call.
      int piece = Math.min(in.size(), Math.min(Writing.PIECE_BYTES, out.writableBytes()));
      if (piece == 0 || !out.write(in, piece)) return false;
      total += piece;
    }
    return in.isEmpty();
  }
}
