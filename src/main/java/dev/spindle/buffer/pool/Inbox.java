package dev.spindle.buffer.pool;

import dev.spindle.buffer.Input;
import dev.spindle.sys.Memory;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The owner's side of an {@link Input}. It shows new bytes in place in the loop's read buffer, and
 * takes a block of its own only for bytes that are left over. The loop's thread only; its owner
 * bounds it, and clears it when done.
 */
public final class Inbox extends Input {
  private static final ByteBuffer NOTHING = ByteBuffer.allocateDirect(0);

  private @Nullable Memory memory;
  private @Nullable Block own;

  /** When bytes were last taken with some left over, in milliseconds on its owner's clock. */
  public int heldSince;

  /** Makes an empty inbox. */
  public Inbox() {
    super(NOTHING);
  }

  /** Returns how many bytes are unread, whether or not they are lent. */
  public int held() {
    return end - start;
  }

  /** Returns the size of the block that it has taken, if any. */
  public int capacity() {
    return own == null ? 0 : own.capacity;
  }

  /** Returns the memory that holds the unread bytes, of which there must be some. */
  public Memory memory() {
    return Objects.requireNonNull(memory);
  }

  /** Returns where in {@link #memory} the unread bytes start. */
  public int offset() {
    return start;
  }

  /** Adds bytes, in place if it can. Call {@link #keep} before their memory is used again. */
  public void offer(Pool pool, Memory shared, int offset, int length) {
    if (start < end) {
      append(pool, shared.buffer(), offset, length);
      return;
    }
    clear(pool);
    show(shared, offset, offset + length);
  }

  /** Adds a copy of some bytes. */
  public void append(Pool pool, ByteBuffer from, int index, int length) {
    if (own == null || own.capacity - end < length) move(pool, length);
    bytes.put(end, from, index, length);
    end += length;
  }

  /** Copies what is left out of shared memory, or gives up its block if nothing is left. */
  public void keep(Pool pool) {
    if (start == end) clear(pool);
    else if (own == null || held() < own.capacity / 16 - 65_536) move(pool, 0);
  }

  /** Half as much again as is held stays free, so that bytes that trickle in cost linear time. */
  private void move(Pool pool, int room) {
    int held = held();
    Block block = pool.take(Math.max(held + room, held + held / 2));
    block.bytes.put(0, bytes, start, held);
    clear(pool);
    own = block;
    show(block.memory, 0, held);
  }

  // A reference store costs a GC barrier, and most reads land in the same buffer as the last.
  private void show(Memory shown, int from, int to) {
    if (memory != shown) {
      memory = shown;
      bytes = shown.buffer();
    }
    start = from;
    end = to;
  }

  /** Drops everything. */
  public void clear(Pool pool) {
    if (own != null) {
      pool.give(own);
      own = null;
    }
    start = 0;
    end = 0;
  }

  /** Lets the calling thread read. */
  public void lend() {
    borrower = Thread.currentThread();
  }

  /** Ends the loan. */
  public void recall() {
    borrower = null;
  }

  /** Returns whether any thread has it on loan. */
  public boolean isLent() {
    return borrower != null;
  }

  /** Returns whether the calling thread has it on loan. */
  public boolean isLentHere() {
    return borrower == Thread.currentThread();
  }
}
