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
      // Under the default high-water mark, so that the target does not suspend the source.
      int piece = (int) Math.min(in.size(), Writing.PIECE_BYTES - out.queuedBytes());
      if (piece <= 0) break;
      out.write(in, piece);
      total += piece;
    }
    return in.isEmpty() && out.isWritable();
  }
}
