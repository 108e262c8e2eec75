package dev.spindle.buffer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that have arrived and are not yet read. The {@code read} methods and {@link #skip} consume
 * from the front; the others only look, at indexes counted from the front. Numbers are big-endian.
 *
 * <p>An input is lent to one callback, on that callback's thread. Any use after it returns, or from
 * another thread, throws {@link IllegalStateException}: copy out what you want to keep. There is
 * nothing to release.
 */
public class Input {
  private static final long ONES = 0x0101010101010101L;

  /** The storage. It may be shared, so nothing outside the unread range is ever shown. */
  protected ByteBuffer bytes;

  /** Where the unread range starts. */
  protected int start;

  /** Where the unread range ends. */
  protected int end;

  /** The thread that this is lent to, if any. */
  protected @Nullable Thread borrower;

  /** Makes an input with nothing unread, lent to nobody. */
  protected Input(ByteBuffer bytes) {
    this.bytes = bytes;
  }

  /** Returns an input over an array, lent to the calling thread for good. It suits tests. */
  public static Input of(byte[] content) {
    Input input = new Input(ByteBuffer.wrap(content));
    input.end = content.length;
    input.borrower = Thread.currentThread();
    return input;
  }

  /** Returns how many bytes are unread. */
  public final int size() {
    if (borrower != Thread.currentThread()) {
      throw new IllegalStateException(
          "input is lent only to its callback; to keep bytes, copy them with readBytes()");
    }
    return end - start;
  }

  /** Returns whether everything has been read. */
  public final boolean isEmpty() {
    return size() == 0;
  }

  /** Looks at a byte. */
  public final byte get(int index) {
    return bytes.get(locate(index, 1));
  }

  /** Looks at two bytes. */
  public final short getShort(int index) {
    return bytes.getShort(locate(index, Short.BYTES));
  }

  /** Looks at four bytes. */
  public final int getInt(int index) {
    return bytes.getInt(locate(index, Integer.BYTES));
  }

  /** Looks at eight bytes. */
  public final long getLong(int index) {
    return bytes.getLong(locate(index, Long.BYTES));
  }

  /** Copies bytes into an array without consuming them. */
  public final void get(int index, byte[] into, int offset, int length) {
    bytes.get(locate(index, length), into, offset, length);
  }

  /** Returns the index of the first such byte from {@code from} on and before {@code to}, or -1. */
  public final int indexOf(byte wanted, int from, int to) {
    int limit = Math.min(to, size());
    if (from < 0) throw new IndexOutOfBoundsException("index " + from + " is negative");
    int index = from;
    long pattern = (wanted & 0xff) * ONES;
    for (; index < limit - 7 && limit > 7; index += Long.BYTES) {
      // A byte that matches becomes zero, and the lowest zero byte is the first to borrow.
      long word = Long.reverseBytes(bytes.getLong(start + index)) ^ pattern;
      long zeros = (word - ONES) & ~word & (ONES << 7);
      if (zeros != 0) return index + Long.numberOfTrailingZeros(zeros) / Byte.SIZE;
    }
    for (; index < limit; index++) {
      if (bytes.get(start + index) == wanted) return index;
    }
    return -1;
  }

  /** Consumes bytes without looking at them. */
  public final void skip(int count) {
    take(count);
  }

  /** Consumes a byte. */
  public final byte readByte() {
    return bytes.get(take(1));
  }

  /** Consumes two bytes. */
  public final short readShort() {
    return bytes.getShort(take(Short.BYTES));
  }

  /** Consumes four bytes. */
  public final int readInt() {
    return bytes.getInt(take(Integer.BYTES));
  }

  /** Consumes eight bytes. */
  public final long readLong() {
    return bytes.getLong(take(Long.BYTES));
  }

  /** Consumes everything, and returns a copy. */
  public final byte[] readBytes() {
    return readBytes(size());
  }

  /** Consumes exactly this many bytes, and returns a copy. */
  public final byte[] readBytes(int count) {
    int from = take(count);
    byte[] copy = new byte[count];
    bytes.get(from, copy);
    return copy;
  }

  /** Consumes everything as UTF-8. On a stream, a character may be cut: use a decoder. */
  public final String readString() {
    return readString(size());
  }

  /** Consumes exactly this many bytes as UTF-8; malformed ones become U+FFFD. */
  public final String readString(int byteCount) {
    return new String(readBytes(byteCount), UTF_8);
  }

  /** Consumes up to {@code maxLength} bytes into an array, and returns how many. */
  public final int read(byte[] into, int offset, int maxLength) {
    Objects.checkFromIndexSize(offset, maxLength, into.length);
    int count = Math.min(maxLength, size());
    bytes.get(take(count), into, offset, count);
    return count;
  }

  /** Consumes as many bytes as a buffer has room for, advances it, and returns how many. */
  public final int read(ByteBuffer into) {
    int count = Math.min(into.remaining(), size());
    read(into, into.position(), count);
    into.position(into.position() + count);
    return count;
  }

  /** Consumes exactly this many bytes into a buffer at an index, and leaves its position alone. */
  public final void read(ByteBuffer into, int index, int count) {
    into.put(index, bytes, locate(0, count), count);
    start += count;
  }

  private int locate(int index, int length) {
    int size = size();
    if ((index | length) < 0 || length > size - index) {
      throw new IndexOutOfBoundsException(
          "wanted " + length + " bytes at index " + index + ", but " + size + " have arrived");
    }
    return start + index;
  }

  private int take(int count) {
    int from = locate(0, count);
    start += count;
    return from;
  }
}
