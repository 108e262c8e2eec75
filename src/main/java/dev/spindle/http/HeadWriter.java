package dev.spindle.http;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Puts a reply's head together, with a small body behind it, for one write. Each loop has one, used
 * from {@link #start} to {@link #finish} with nothing in between that could park a fiber.
 */
final class HeadWriter implements AutoCloseable {
  static final byte[] CRLF = ascii("\r\n");
  static final byte[] CHUNKED = ascii("Transfer-Encoding: chunked\r\n");
  static final byte[] CLOSE = ascii("Connection: close\r\n");
  static final byte[] KEEP_ALIVE = ascii("Connection: keep-alive\r\n");
  static final byte[] LAST_CHUNK = ascii("0\r\n\r\n");

  private static final byte[] LENGTH = ascii("Content-Length: ");
  private static final byte[] TYPE = ascii("Content-Type: ");
  private static final int INLINE_BODY_BYTES = 1024;

  private final Loop loop;
  private byte[] buffer = new byte[2048];
  private int size;
  private long turn = -1;
  private long second = -1;
  private byte[] date = CRLF;

  // Most replies start as the last one did, so those bytes are left in the buffer.
  private int keptStatus;
  private @Nullable String keptType;
  private int keptSize;
  private long keptLength = -1;
  private long lastLength;
  private int keptLengthEnd;

  private HeadWriter(Loop loop) {
    this.loop = loop;
  }

  static HeadWriter of(Loop loop) {
    return loop.local(HeadWriter.class, HeadWriter::new);
  }

  private static byte[] ascii(String text) {
    return text.getBytes(US_ASCII);
  }

  /** Starts with the status line, the date and the type. It throws if the type is malformed. */
  void start(int status, @Nullable String type) {
    if (turn != loop.turns()) readClock();
    if (status != keptStatus || !Objects.equals(type, keptType)) startAfresh(status, type);
    size = keptSize;
    // A reply that states no length writes over the one that was kept.
    lastLength = keptLength;
    keptLength = -1;
  }

  /** Returns the time that a reply in this turn gives as its Date. */
  long epochSecond() {
    if (turn != loop.turns()) readClock();
    return second;
  }

  private void readClock() {
    turn = loop.turns();
    long now = System.currentTimeMillis() / 1000;
    if (now == second) return;
    date = ascii("Date: " + Dates.format(now) + "\r\n");
    second = now;
    keptStatus = 0;
  }

  private void startAfresh(int status, @Nullable String type) {
    if (type != null) Syntax.checkValue("Content-Type", type);
    size = 0;
    add(Status.line(status));
    add(date);
    if (type != null) {
      add(TYPE);
      add(type.getBytes(UTF_8));
      endLine();
    }
    keptStatus = status;
    keptType = type;
    keptSize = size;
    keptLength = -1;
  }

  /** Comes straight after {@link #start}, where the last reply's may still be. */
  void addLength(long length) {
    keptLength = length;
    if (length == lastLength) {
      size = keptLengthEnd;
      return;
    }
    add(LENGTH);
    int digits = 1;
    for (long rest = length; rest >= 10; rest /= 10) digits++;
    makeRoom(digits);
    long rest = length;
    for (int at = size + digits - 1; at >= size; at--, rest /= 10) {
      buffer[at] = (byte) ('0' + rest % 10);
    }
    size += digits;
    endLine();
    keptLengthEnd = size;
  }

  void add(byte[] bytes) {
    makeRoom(bytes.length);
    System.arraycopy(bytes, 0, buffer, size, bytes.length);
    size += bytes.length;
  }

  private void endLine() {
    makeRoom(2);
    buffer[size] = '\r';
    buffer[size + 1] = '\n';
    size += 2;
  }

  private void makeRoom(int count) {
    if (count > buffer.length - size) buffer = Arrays.copyOf(buffer, 2 * (size + count));
  }

  /** Ends the head and writes it. */
  void finish(Connection to, byte @Nullable [] body) {
    endLine();
    if (body != null && body.length <= INLINE_BODY_BYTES) add(body);
    to.write(buffer, 0, size);
    if (body != null && body.length > INLINE_BODY_BYTES) to.write(body);
  }

  void writeContinue(Connection to) {
    to.write(Status.line(100));
    to.write(CRLF);
  }

  @Override
  public void close() {}
}
