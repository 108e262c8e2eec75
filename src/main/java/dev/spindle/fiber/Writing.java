package dev.spindle.fiber;

import dev.spindle.buffer.Input;
import dev.spindle.buffer.pool.Pool;
import dev.spindle.loop.hook.Errand;
import dev.spindle.net.CloseReason;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.sys.OpenFile;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A connection's blocking writes. Each goes in pieces, and only while there is room. */
@SuppressWarnings("serial") // See Wait.
final class Writing extends Direction implements Connection.InputReader<Boolean> {
  static final int PIECE_BYTES = Pool.PACKET_BYTES;

  /** The most that another thread leaves for the loop to write, and does not wait for. */
  private static final int BEHIND_BYTES = 16 * 1024;

  private static final byte[] NOTHING = {};

  /** What another thread has left. Whatever the loop does next to the output, this goes first. */
  private volatile byte @Nullable [] behind;

  /** Whether the last write came from another thread, and left room for more. */
  private volatile boolean hadRoom;

  private boolean fromOutside;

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

  /** Returns whether no call is under way or waiting its turn, and none has ended output. */
  boolean isFree() {
    return getState() == 0 && !hasQueuedThreads() && !ended && !hadRoom && behind == null;
  }

  /** Leaves a small write for the loop, which spares another thread two switches. */
  private boolean leave(Object from, int start, long length) {
    if (!fromOutside || behind != null || !hadRoom || link.outputOver || length > BEHIND_BYTES) {
      return false;
    }
    if (from instanceof byte[] array) {
      behind = Arrays.copyOfRange(array, start, start + (int) length);
    } else if (from instanceof ByteBuffer buffer) {
      behind = ByteBuffer.allocate((int) length).put(buffer).array();
    } else {
      return false;
    }
    // A loop that refuses is closing, and the ordinary way says so.
    return Errand.tryOn(loop, this::catchUp);
  }

  void catchUp() {
    byte[] bytes = behind;
    if (bytes == null) return;
    try {
      connection.write(bytes);
    } finally {
      hadRoom = connection.isWritable();
      behind = null;
    }
  }

  void write(Object from, long start, long length) throws IOException {
    boolean fileTaken = false;
    try {
      lock();
      try {
        fromOutside = !loop.isCurrent();
        if (leave(from, (int) start, length)) return;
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
    catchUp();
    hadRoom = false;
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
      if (left > 0) continue;
      hadRoom = fromOutside && !(source instanceof Reading) && connection.isWritable();
      return true;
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
    int piece = (int) Math.min(left, Math.min(in.size(), PIECE_BYTES));
    // Input is dropped when its connection fails, and the next read says so.
    left = piece == 0 ? 0 : left - piece;
    return connection.write(in, piece);
  }
}
