package dev.spindle.http;

import dev.spindle.buffer.Input;
import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.Holding;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a body into one array. The array grows with what has arrived, not with what was
 * announced, and counts as a {@link Holding} until it is whole.
 */
final class WholeBody implements RequestBody.Reader {
  /** Above this a body counts twice, to leave room for the copy that growing makes. */
  private static final int LARGE_BYTES = 64 * 1024;

  private static final byte[] NOTHING = {};

  private final Connection connection;
  private final long announced;
  private final int maxBytes;
  private final Callback<byte[]> callback;
  private byte[] bytes = NOTHING;
  private int size;
  private @Nullable Holding holding;

  WholeBody(Connection connection, long announced, int maxBytes, Callback<byte[]> callback) {
    this.connection = connection;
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
      if (holding == null) holding = new Holding(connection);
      long cost = capacity > LARGE_BYTES ? 2L * capacity : capacity;
      if (cost > Holding.MAX_BYTES || !holding.hold(cost)) {
        throw new HttpException(503, "the server has no room for this upload");
      }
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
    if (holding != null) holding.release();
    bytes = NOTHING;
  }
}
