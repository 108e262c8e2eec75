package dev.spindle.buffer.pool;

import dev.spindle.sys.Memory;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One loop's page-aligned blocks, in sizes that are powers of two. The latest block returned is the
 * next one taken, while it is still in the cache. The loop's thread only; its owner calls {@link
 * #trim} from time to time, and bounds {@link #usedBytes}.
 */
public final class Pool {
  /**
   * Just under the most that TCP hands down in one packet. Bulk that moves in powers of two instead
   * ends each send with a packet of a few bytes, which costs the kernel a quarter more.
   */
  public static final int PACKET_BYTES = 64 * 1024 - 512;

  private static final int MIN_BYTES = 4096;

  /** Free memory up to this much is not worth giving back. */
  private static final int KEPT_BYTES = 256 * 1024;

  private final @Nullable Block[] free = new Block[Integer.SIZE];
  private final Runnable onSurplus;
  private long usedBytes;
  private long residentFreeBytes;
  private boolean surplus;

  /** Makes an empty pool, which calls back when it first has something to trim. */
  public Pool(Runnable onSurplus) {
    this.onSurplus = onSurplus;
  }

  /** Returns the capacity of all the blocks that are taken. */
  public long usedBytes() {
    return usedBytes;
  }

  /** Returns an empty block of at least this size. */
  Block take(int bytes) {
    int power = Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(bytes, MIN_BYTES) - 1);
    Block block = free[power];
    if (block == null) {
      block = new Block(Memory.allocate(1 << power));
    } else {
      free[power] = (Block) block.next;
      block.next = null;
      if (block.age != Block.DISCARDED) residentFreeBytes -= block.capacity;
    }
    usedBytes += block.capacity;
    return block;
  }

  void give(Block block) {
    int power = Integer.numberOfTrailingZeros(block.capacity);
    block.start = 0;
    block.end = 0;
    block.age = Block.FRESH;
    block.next = free[power];
    free[power] = block;
    usedBytes -= block.capacity;
    residentFreeBytes += block.capacity;
    if (residentFreeBytes > KEPT_BYTES && !surplus) {
      surplus = true;
      onSurplus.run();
    }
  }

  /** Gives back the pages of blocks unused since the last trim. Returns whether to trim again. */
  public boolean trim() {
    for (Block first : free) {
      for (Block block = first; block != null; block = (Block) block.next) {
        if (block.age == Block.DISCARDED) break;
        if (++block.age == Block.DISCARDED) {
          block.memory.discard();
          residentFreeBytes -= block.capacity;
        }
      }
    }
    surplus = residentFreeBytes > KEPT_BYTES;
    return surplus;
  }

  /** Gives back every free block. */
  public void clear() {
    trim();
    trim();
    Arrays.fill(free, null);
  }
}
