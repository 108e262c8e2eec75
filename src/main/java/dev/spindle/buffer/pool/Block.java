package dev.spindle.buffer.pool;

import dev.spindle.sys.Memory;
import java.nio.ByteBuffer;

/** Memory from a {@link Pool}, and the range of it that holds bytes. */
public final class Block extends Segment {
  static final int FRESH = 0;
  static final int DISCARDED = 2;

  final Memory memory;
  final ByteBuffer bytes;
  final int capacity;
  int start;
  int end;

  /** While free, how many trims it has seen. */
  int age;

  Block(Memory memory) {
    this.memory = memory;
    this.bytes = memory.buffer();
    this.capacity = memory.size();
  }

  /** Returns the memory. */
  public Memory memory() {
    return memory;
  }

  /** Returns where the bytes start. */
  public int start() {
    return start;
  }

  /** Returns how many bytes it holds. */
  public int size() {
    return end - start;
  }

  @Override
  public void release(Pool pool) {
    pool.give(this);
  }
}
