package dev.spindle.net;

import dev.spindle.buffer.Input;
import dev.spindle.buffer.pool.Inbox;
import dev.spindle.buffer.pool.Output;
import dev.spindle.buffer.pool.Pool;
import dev.spindle.buffer.pool.Segment;
import dev.spindle.sys.Memory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A connection's output: queues it, bounds it, and suspends whoever overfills it. */
final class Outbound {
  /** From this size on, a system call of its own costs less than a copy. */
  private static final int DIRECT_BYTES = 16 * 1024;

  /** A long write is copied and sent in slices, so that the kernel reads them from the cache. */
  private static final int SLICE_BYTES = 4 * Pool.PACKET_BYTES;

  private final Connection connection;

  /** Borrowed from the hub while there is something in it. */
  private @Nullable Output queue;

  private @Nullable List<Source> waiters;

  /** The transport has taken all it can, and will say when it can take more. */
  private boolean blocked;

  /** Set above the high-water mark, and cleared at half of it. */
  private boolean full;

  private boolean holdsOwnInput;
  private boolean drainDue;
  private boolean sealed;
  private boolean ended;
  private boolean dropped;

  Outbound(Connection connection) {
    this.connection = connection;
  }

  boolean isOpen() {
    return !sealed;
  }

  boolean isFull() {
    return full;
  }

  /** Returns whether it has suspended the input of its own connection. */
  boolean holdsOwnInput() {
    return holdsOwnInput;
  }

  boolean isBlocked() {
    return blocked;
  }

  boolean isDropped() {
    return dropped;
  }

  boolean isDrainDue() {
    return drainDue && !full && !sealed;
  }

  void drainTold() {
    drainDue = false;
  }

  /** Any thread, so the field is read once. */
  long queued() {
    Output output = queue;
    return output == null ? 0 : output.size();
  }

  /** Returns the sources that this has suspended, for a dump. Any thread. */
  Object[] waiters() {
    List<Source> sources = waiters;
    return sources == null ? new Object[0] : sources.toArray();
  }

  /** Returns whether bytes could go straight to the transport without passing others. */
  boolean isClear() {
    return queue == null && !sealed && connection.lifecycle.isEstablished();
  }

  Output queue() {
    if (queue == null) queue = connection.hub.takeOutput();
    return queue;
  }

  boolean write(Input in, int count) {
    int after = in.size() - count;
    try {
      if (admits(count) && count >= DIRECT_BYTES && isClear() && in instanceof Inbox inbox) {
        in.skip(sendDirect(inbox.memory(), inbox.offset(), count));
      }
      while (in.size() > after && !sealed) {
        queue().add(in, Math.min(in.size() - after, SLICE_BYTES));
        flushIfFull();
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      torn(e);
    }
    in.skip(in.size() - after);
    return wrote();
  }

  boolean write(byte[] bytes, int offset, int length) {
    if (!admits(length)) return false;
    try {
      for (int done = 0, slice; done < length && !sealed; done += slice) {
        slice = Math.min(length - done, SLICE_BYTES);
        queue().add(bytes, offset + done, slice);
        flushIfFull();
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      torn(e);
    }
    return wrote();
  }

  boolean write(ByteBuffer bytes) {
    int index = bytes.position();
    int end = bytes.limit();
    try {
      if (admits(end - index) && end - index >= DIRECT_BYTES && isClear() && bytes.isDirect()) {
        index += sendDirect(connection.hub.sender.memoryOf(bytes), index, end - index);
      }
      for (int slice; index < end && !sealed; index += slice) {
        slice = Math.min(end - index, SLICE_BYTES);
        queue().add(bytes, index, slice);
        flushIfFull();
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      torn(e);
    }
    bytes.position(end);
    return wrote();
  }

  boolean write(Segment segment) {
    if (!admits(0)) {
      segment.release(connection.hub.pool);
      return false;
    }
    queue().add(segment);
    try {
      flushIfFull();
    } catch (RuntimeException | OutOfMemoryError e) {
      torn(e);
    }
    return wrote();
  }

  /** Part of a write is missing. Were it only thrown, the next write would follow the gap. */
  private void torn(Throwable cause) {
    boolean noMemory = cause instanceof OutOfMemoryError;
    CloseReason reason = noMemory ? CloseReason.MEMORY_LIMIT : CloseReason.HANDLER_FAILED;
    String detail = "a write stopped part of the way: " + cause;
    connection.lifecycle.abort(new ConnectionException(reason, connection, detail, cause));
    if (cause instanceof RuntimeException misuse) throw misuse;
  }

  private boolean admits(int count) {
    long limit = connection.options.maxOutputBytes;
    if (!sealed && queued() + count > limit) {
      connection.lifecycle.abort(
          CloseReason.OUTPUT_LIMIT,
          "a write of "
              + count
              + " bytes, with "
              + queued()
              + " queued, passed the limit of "
              + limit
              + "; write while isWritable() and go on in onDrain, or see Options.maxOutputBytes");
    }
    return !sealed;
  }

  private int sendDirect(Memory from, int offset, int length) {
    int sent = connection.transport.sendDirect(from, offset, length);
    if (sent > 0) connection.lifecycle.outputMoved();
    return sent;
  }

  private void flushIfFull() {
    if (queued() > connection.options.highWaterBytes) flush();
  }

  /** Follows every write, and returns whether the bytes were taken. */
  private boolean wrote() {
    if (sealed) return false;
    if (connection.hub.cause() == connection) connection.inbound.markAnswered();
    if (queue == null) return true;
    if (!blocked) connection.lifecycle.schedule();
    if (queue.size() > connection.options.highWaterBytes) {
      full = true;
      drainDue = true;
    }
    if (full) suspendCause();
    connection.hub.memoryLimit.enforce();
    return !sealed;
  }

  @SuppressWarnings("ReferenceEquality") // The very same source is meant.
  private void suspendCause() {
    Source cause = connection.hub.source();
    if (cause == null) return;
    if (waiters == null) waiters = new ArrayList<>();
    else if (waiters.getLast() == cause) return;
    waiters.add(cause);
    holdsOwnInput |= cause == connection.inbound;
    cause.suspend();
  }

  /** Hands the transport what it will take. This runs no callback. */
  void flush() {
    Output output = queue;
    if (output == null || blocked || !connection.lifecycle.isEstablished()) return;
    connection.transport.flush();
    if (dropped) return;
    if (output.size() == 0) {
      giveBackQueue();
      connection.lifecycle.outputMoved();
    } else {
      blocked = true;
      connection.lifecycle.restartDeadlines();
    }
    if (full && queued() <= connection.options.highWaterBytes / 2) releaseWaiters();
  }

  void unblock() {
    blocked = false;
    connection.lifecycle.schedule();
  }

  /** Takes no more writes. */
  void seal() {
    sealed = true;
  }

  /** Ends output once the queue is empty, and returns whether the transport has done so. */
  boolean end(boolean aboutToRelease) {
    if (!ended) ended = connection.transport.endOutput(aboutToRelease);
    return ended;
  }

  /** Gives up on output. */
  void drop() {
    sealed = true;
    dropped = true;
    blocked = false;
    giveBackQueue();
    releaseWaiters();
  }

  private void giveBackQueue() {
    if (queue == null) return;
    queue.clear();
    connection.hub.giveOutput(queue);
    queue = null;
  }

  private void releaseWaiters() {
    full = false;
    holdsOwnInput = false;
    if (drainDue) connection.lifecycle.schedule();
    if (waiters == null) return;
    for (Source waiter : waiters) waiter.unsuspend();
    waiters = null;
  }
}
