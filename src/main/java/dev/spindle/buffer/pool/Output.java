package dev.spindle.buffer.pool;

import dev.spindle.buffer.Input;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A queue of what is waiting to be sent, in pooled blocks. The loop's thread only. It holds no
 * memory when empty; its owner bounds it, and clears it when done.
 */
public final class Output {
  /** What a segment that is not bytes counts for. It holds a descriptor, so it must not be free. */
  private static final int SEGMENT_WEIGHT = 64 * 1024;

  private static final int MAX_BLOCK_BYTES = 256 * 1024;

  private final Pool pool;
  private @Nullable Segment head;
  private @Nullable Segment tail;
  private long size;

  /** Makes an empty queue. */
  public Output(Pool pool) {
    this.pool = pool;
  }

  /** Returns the bytes queued, with 64 KiB for each other segment. */
  public long size() {
    return size;
  }

  /** Returns the first segment, or null if the queue is empty. */
  public @Nullable Segment head() {
    return head;
  }

  /** Copies bytes to the end. */
  public void add(byte[] from, int offset, int length) {
    for (int done = 0, count; done < length; done += count) {
      Block block = room(length - done);
      count = Math.min(length - done, block.capacity - block.end);
      block.bytes.put(block.end, from, offset + done, count);
      filled(block, count);
    }
  }

  /** Copies bytes to the end, and leaves the buffer's position alone. */
  public void add(ByteBuffer from, int index, int length) {
    for (int done = 0, count; done < length; done += count) {
      Block block = room(length - done);
      count = Math.min(length - done, block.capacity - block.end);
      block.bytes.put(block.end, from, index + done, count);
      filled(block, count);
    }
  }

  /** Moves bytes to the end. */
  public void add(Input from, int length) {
    for (int done = 0, count; done < length; done += count) {
      Block block = room(length - done);
      count = Math.min(length - done, block.capacity - block.end);
      from.read(block.bytes, block.end, count);
      filled(block, count);
    }
  }

  /** Puts a segment that is not a block at the end. */
  public void add(Segment segment) {
    link(segment);
    size += SEGMENT_WEIGHT;
  }

  /** Blocks grow with the queue, so that a long one takes few ranges to send. */
  private Block room(int wanted) {
    if (tail instanceof Block last && last.end < last.capacity) return last;
    Block block = pool.take((int) Math.min(Math.max(wanted, size), MAX_BLOCK_BYTES));
    link(block);
    return block;
  }

  private void filled(Block block, int count) {
    block.end += count;
    size += count;
  }

  private void link(Segment segment) {
    if (tail == null) head = segment;
    else tail.next = segment;
    tail = segment;
  }

  /** Drops this many bytes from the blocks at the front. */
  public void consume(int count) {
    for (int left = count; left > 0; ) {
      Block block = (Block) Objects.requireNonNull(head);
      int part = Math.min(left, block.size());
      block.start += part;
      size -= part;
      left -= part;
      if (block.start == block.end) removeHead();
    }
  }

  /** Drops the first segment, and releases it. */
  public void removeHead() {
    Segment first = Objects.requireNonNull(head);
    size -= first instanceof Block block ? block.size() : SEGMENT_WEIGHT;
    head = first.next;
    if (head == null) tail = null;
    first.release(pool);
  }

  /** Drops everything. */
  public void clear() {
    while (head != null) removeHead();
  }
}
