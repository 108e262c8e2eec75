package dev.spindle.sys;

import dev.spindle.sys.shim.Shim;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Native memory that system calls read and write in place. Every use is checked against its bounds.
 *
 * <p>Any thread may use it, one at a time. Nobody closes it: it is unmapped once neither it nor a
 * buffer over it is reachable, so it can never be used after it is freed. {@link #discard} gives
 * its pages back sooner.
 */
public final class Memory {
  static {
    Shim.bind(Memory.class, "memory");
  }

  private static final Cleaner CLEANER = Cleaner.create();

  private final ByteBuffer buffer;
  private final long start;
  private final int size;

  /** A view of a borrowed buffer whose limit nobody can move, or null for allocated memory. */
  private final @Nullable ByteBuffer borrowed;

  private Memory(ByteBuffer buffer, long start, @Nullable ByteBuffer borrowed) {
    this.buffer = buffer;
    this.start = start;
    this.size = buffer.capacity();
    this.borrowed = borrowed;
  }

  /**
   * Maps zeroed memory that starts on a page boundary, where the kernel copies fastest. A page
   * takes up room only once it is touched.
   *
   * @throws OutOfMemoryError if the kernel refuses
   */
  public static Memory allocate(int bytes) {
    if (bytes <= 0) throw new IllegalArgumentException("cannot allocate " + bytes + " bytes");
    long start = mmap0(bytes);
    if (start < 0) {
      throw new OutOfMemoryError(
          new SysException("map " + bytes + " bytes", "mmap", (int) -start).getMessage());
    }
    ByteBuffer buffer = wrap0(start, bytes);
    CLEANER.register(buffer, new Unmap(start, bytes));
    return new Memory(buffer, start, null);
  }

  /**
   * Stands for the whole capacity of a direct buffer, which it keeps alive. It cannot keep an arena
   * open: a call after the arena has closed throws, and no thread may close it during one.
   */
  public static Memory of(ByteBuffer direct) {
    if (!direct.isDirect()) {
      throw new IllegalArgumentException(
          "a system call needs a direct buffer; use Memory.allocate or ByteBuffer.allocateDirect");
    }
    ByteBuffer whole = direct.duplicate().clear();
    return new Memory(whole.duplicate(), address0(direct), whole);
  }

  /** Returns the size in bytes. */
  public int size() {
    return size;
  }

  /**
   * Returns the contents: the same buffer each time. System calls ignore its position and limit.
   */
  public ByteBuffer buffer() {
    return buffer;
  }

  /**
   * Gives the pages of allocated memory back to the kernel. They read as zeros afterwards, unless
   * the process has locked them. Borrowed memory is left alone.
   */
  public void discard() {
    if (borrowed != null) return;
    discard0(start, size);
    Reference.reachabilityFence(this);
  }

  /** Returns the address of a range to read. The caller keeps this reachable while it is in use. */
  long source(int offset, int length) {
    Objects.checkFromIndexSize(offset, length, size);
    checkAlive();
    return start + offset;
  }

  /** A buffer over a closed MemorySegment still has an address, but it throws here. */
  private void checkAlive() {
    if (borrowed != null && size > 0) borrowed.get(0);
  }

  /** Checks again the first of some ranges, whose addresses were taken earlier. */
  static void checkAlive(@Nullable Memory[] ranges, int count) {
    for (int i = 0; i < count; i++) Objects.requireNonNull(ranges[i]).checkAlive();
  }

  /** Returns the address of a range to write. */
  long target(int offset, int length) {
    if (borrowed != null && borrowed.isReadOnly()) throw new ReadOnlyBufferException();
    return source(offset, length);
  }

  private record Unmap(long start, int bytes) implements Runnable {
    @Override
    public void run() {
      munmap0(start, bytes);
    }
  }

  private static native long mmap0(int length);

  private static native long munmap0(long start, int length);

  private static native long discard0(long start, int length);

  private static native ByteBuffer wrap0(long start, int length);

  private static native long address0(ByteBuffer buffer);
}
