package dev.spindle.http;

import dev.spindle.buffer.Input;
import dev.spindle.net.Callback;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Gathers a body into one array. The array grows with what has arrived, not with what was
 * announced, and all the unfinished ones in the process share a quarter of the heap.
 */
final class WholeBody implements RequestBody.Reader {
  private static final long MAX_TOTAL_BYTES = Runtime.getRuntime().maxMemory() / 4;
  private static final AtomicLong TOTAL_BYTES = new AtomicLong();
  private static final byte[] NOTHING = {};

  private final long announced;
  private final int maxBytes;
  private final Callback<byte[]> callback;
  private byte[] bytes = NOTHING;
  private int size;
  private int counted;

  WholeBody(long announced, int maxBytes, Callback<byte[]> callback) {
    this.announced = announced;
    this.maxBytes = maxBytes;
    this.callback = callback;
  }

  static HttpException tooLarge(int maxBytes) {
    return new HttpException(413, "the body is over " + maxBytes + " bytes");
  }

  @Override
  public void take(Input in, int count) throws HttpException {
    if (count > maxBytes - size) throw tooLarge(maxBytes);
    if (count > bytes.length - size) grow(size + count);
    size += in.read(bytes, size, count);
  }

  private void grow(int needed) throws HttpException {
    int capacity =
        (int) Math.min(Math.max(needed, 2L * size), announced < 0 ? maxBytes : announced);
    // A body that comes in one piece is handed over at once, and need not touch the shared count.
    if (size > 0 || needed != announced) {
      long total = TOTAL_BYTES.addAndGet(capacity - counted);
      counted = capacity;
      if (total > MAX_TOTAL_BYTES) throw new HttpException(503, "too many uploads are under way");
    }
    bytes = Arrays.copyOf(bytes, capacity);
  }

  @Override
  public void end() throws Exception {
    byte[] whole = size == bytes.length ? bytes : Arrays.copyOf(bytes, size);
    cancel();
    callback.accept(whole);
  }

  @Override
  public void cancel() {
    if (counted > 0) TOTAL_BYTES.addAndGet(-counted);
    counted = 0;
    bytes = NOTHING;
  }
}
