package dev.spindle.net;

import dev.spindle.buffer.pool.Pool;
import dev.spindle.buffer.pool.Segment;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Errno;
import dev.spindle.sys.Memory;
import dev.spindle.sys.OpenFile;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Part of a file at the head of a connection's output. It takes itself off the queue when done. */
final class FileSegment extends Segment {
  private final OpenFile file;
  private long position;
  private long remaining;
  private boolean mustCopy;

  FileSegment(OpenFile file, long position, long length) {
    this.file = file;
    this.position = position;
    this.remaining = length;
  }

  /** Sends up to {@code budget} bytes, and returns how many; 0 if the socket is full. */
  int sendTo(int socket, int budget, Connection owner) throws SysException {
    int wanted = (int) Math.min(remaining, budget);
    if (!mustCopy) {
      try {
        int count = file.sendTo(socket, position, wanted);
        if (count == Descriptors.AGAIN) return 0;
        return count == 0 ? giveUp(owner, null) : advance(count, owner);
      } catch (SysException e) {
        if (e.errno() == Errno.EPIPE || e.errno() == Errno.ECONNRESET) throw e;
        // Some file systems and sandboxes refuse sendfile. Copying also shows which side failed.
        mustCopy = true;
      } catch (IllegalStateException closed) {
        return giveUp(owner, closed);
      }
    }
    Memory scratch = owner.hub.sender.scratch();
    int count = read(scratch, wanted, owner);
    if (count == 0) return 0;
    return advance(Math.max(0, Sockets.send(socket, scratch, 0, count)), owner);
  }

  void copyTo(ByteBuffer into, Connection owner) {
    Memory scratch = owner.hub.sender.scratch();
    int count = read(scratch, (int) Math.min(remaining, into.remaining()), owner);
    if (count == 0) return;
    into.put(into.position(), scratch.buffer(), 0, count).position(into.position() + count);
    advance(count, owner);
  }

  private int read(Memory scratch, int wanted, Connection owner) {
    try {
      int count = file.read(position, scratch, 0, Math.min(wanted, scratch.size()));
      return count == 0 ? giveUp(owner, null) : count;
    } catch (SysException | IllegalStateException e) {
      return giveUp(owner, e);
    }
  }

  private int advance(int count, Connection owner) {
    position += count;
    remaining -= count;
    if (remaining == 0) owner.outbound.queue().removeHead();
    return count;
  }

  private int giveUp(Connection owner, @Nullable Exception cause) {
    String detail =
        cause != null
            ? String.valueOf(cause.getMessage())
            : file + " ended at byte " + position + ", with " + remaining + " still to send";
    owner.lifecycle.abort(new ConnectionException(CloseReason.FILE_FAILED, owner, detail, cause));
    return 0;
  }

  @Override
  public void release(Pool pool) {
    file.close();
  }
}
