package dev.spindle.fiber;

import dev.spindle.buffer.Input;
import dev.spindle.net.CloseReason;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.sys.OpenFile;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A connection's blocking writes. Each goes in pieces, and only while there is room. */
@SuppressWarnings("serial") // See Wait.
final class Writing extends Direction implements Connection.InputReader<Boolean> {
  /** Just under a TCP packet at its largest, so that no send ends in a sliver. */
  private static final int PIECE_BYTES = 64 * 1024 - 512;

  private static final byte[] NOTHING = {};

  /** A byte[], a ByteBuffer, an OpenFile, or the Reading of the connection to copy from. */
  private @Nullable Object source;

  private long position;
  private long left;
  private boolean ended;

  /** Output is over, and the loop has been given a turn to say why. */
  private boolean lost;

  Writing(Link link) {
    super(link);
  }

  void write(Object from, long start, long length) throws IOException {
    boolean fileTaken = false;
    try {
      lock();
      try {
        source = from;
        position = start;
        left = length;
        if (!await()) throw interruptedIo();
      } finally {
        fileTaken = source == null;
        source = null;
        unlock();
      }
    } finally {
      if (!fileTaken && from instanceof OpenFile file) file.close();
    }
  }

  /** Ends output after the writes that came before. */
  void end() throws IOException {
    lock();
    try {
      if (!await()) throw interruptedIo();
    } finally {
      unlock();
    }
  }

  @Override
  boolean attempt() throws IOException {
    if (source == null && !lost) {
      link.check();
      ended = true;
      connection.end();
      return true;
    }
    link.checkNotClosed();
    if (ended) throw new SocketException("the output of the " + connection + " has been ended");
    if (lost) {
      throw new ConnectionException(
          CloseReason.BROKEN, connection, "it no longer takes output", null);
    }
    while (connection.isWritable() && writePiece()) {
      if (left == 0) return true;
    }
    // An empty write tells output that is over from output that is full.
    lost = !connection.write(NOTHING);
    if (lost) loop.after(Duration.ZERO, this::retry);
    return false;
  }

  private boolean writePiece() throws IOException {
    if (source instanceof Reading from) return from.lendTo(this);
    int piece = (int) Math.min(left, PIECE_BYTES);
    boolean taken;
    if (source instanceof byte[] array) {
      taken = connection.write(array, (int) position, piece);
    } else if (source instanceof ByteBuffer buffer) {
      int limit = buffer.limit();
      taken = connection.write(buffer.limit(buffer.position() + piece));
      buffer.limit(limit);
    } else {
      taken = source instanceof OpenFile file && connection.sendFile(file, position, left);
      source = null;
      left = 0;
      return taken;
    }
    position += piece;
    left -= piece;
    return taken;
  }

  @Override
  public Boolean read(Input in) {
    int piece = Math.min(in.size(), PIECE_BYTES);
    // Input is dropped when its connection fails, and the next read says so.
    left = piece == 0 ? 0 : Math.max(0, left - piece);
    return connection.write(in, piece);
  }
}
