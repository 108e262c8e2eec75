package dev.spindle.http;

import dev.spindle.buffer.Input;
import org.jspecify.annotations.Nullable;

/**
 * Cuts heads from one connection's input, on its thread. One bulk copy serves a whole batch of
 * pipelined requests, which keep it. A head that trickles in is parsed at most twice.
 */
final class HeadReader {
  private static final int BATCH_BYTES = 4096;

  private final HttpLimits limits;
  private final HeadParser parser;

  /** A copy of the front of the input, from {@link #batchAt} on. */
  private byte @Nullable [] batch;

  private int batchAt;

  /** How much of an incomplete head is known to hold no empty line; 0 between heads. */
  private int scanned;

  HeadReader(HttpLimits limits) {
    this.limits = limits;
    parser = new HeadParser(limits);
  }

  boolean isInsideHead() {
    return scanned > 0;
  }

  /** Returns whether bytes are known to follow the last head. */
  boolean hasMore() {
    return batch != null;
  }

  /** Consumes a head from an input that is not empty, or returns false if more must arrive. */
  boolean read(Input in, Request into) throws HttpException {
    if (scanned == 0) {
      byte[] bytes = batch;
      if (bytes == null || bytes[batchAt] <= '\r') {
        batch = null;
        if (!skipEmptyLines(in)) return false;
        bytes = copy(in, Math.min(in.size(), Math.min(BATCH_BYTES, limits.maxHeadBytes)));
        batch = bytes;
        batchAt = 0;
      }
      int end = parser.parse(bytes, batchAt, into);
      if (end != HeadParser.INCOMPLETE) {
        in.skip(end - batchAt);
        batchAt = end;
        if (end == bytes.length - Syntax.PADDING || into.contentLength != 0) batch = null;
        return true;
      }
      batch = null;
    }
    return readSlowly(in, into);
  }

  /** Some clients end a body with a line ending that they did not count. */
  private static boolean skipEmptyLines(Input in) {
    while (!in.isEmpty()) {
      byte first = in.get(0);
      if (first == '\r' && in.size() == 1) return false;
      int length = first == '\r' ? 2 : 1;
      if (in.get(length - 1) != '\n') return true;
      in.skip(length);
    }
    return false;
  }

  private boolean readSlowly(Input in, Request into) throws HttpException {
    int available = Math.min(in.size(), limits.maxHeadBytes);
    int length = findEnd(in, available);
    if (length < 0 && available < limits.maxHeadBytes) {
      scanned = available;
      return false;
    }
    scanned = 0;
    // Even an oversized head is parsed, so that its first fault decides however it was split.
    int end = parser.parse(copy(in, length < 0 ? available : length), 0, into);
    if (end == HeadParser.INCOMPLETE) {
      boolean inHeaders = in.indexOf((byte) '\n', 0, available) >= 0;
      String part = inHeaders ? "the head" : "the request line";
      throw new HttpException(inHeaders ? 431 : 414, part + " is over " + available + " bytes");
    }
    in.skip(end);
    return true;
  }

  /** Returns why a head that was cut off is refused. A fault decides, however it was split. */
  HttpException faultOf(Input rest, Request into) {
    try {
      parser.parse(copy(rest, rest.size()), 0, into);
      return Session.truncated();
    } catch (HttpException e) {
      return e;
    }
  }

  private int findEnd(Input in, int available) {
    for (int at = scanned; (at = in.indexOf((byte) '\n', at, available)) >= 0; at++) {
      int before = at > 0 && in.get(at - 1) == '\r' ? at - 2 : at - 1;
      if (before >= 0 && in.get(before) == '\n') return at + 1;
    }
    return -1;
  }

  private static byte[] copy(Input in, int length) {
    byte[] bytes = new byte[length + Syntax.PADDING];
    in.get(0, bytes, 0, length);
    return bytes;
  }
}
