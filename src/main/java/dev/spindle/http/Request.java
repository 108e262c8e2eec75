package dev.spindle.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The head of a request, already validated. It never changes, so it may be kept, and read on any
 * thread that it is handed to. Text is decoded as UTF-8 each time it is asked for.
 */
public abstract sealed class Request permits Exchange {
  /** The {@link #contentLength} of a chunked body. */
  public static final long UNKNOWN_LENGTH = -1;

  private static final byte[] NOTHING = {};

  // The parser sets these. The array may hold neighbouring requests too, and is never written to.
  byte[] bytes = NOTHING;
  int start;
  int targetStart;
  int pathStart;
  int targetEnd;
  int headersStart;
  long contentLength;
  boolean http10;
  boolean head;
  boolean asksToClose;
  boolean asksToKeepAlive;
  boolean asksToUpgrade;
  boolean expectsContinue;

  Request() {}

  /** Returns the method, such as {@code GET}. */
  public final String method() {
    return bytes[start] == 'G' && is(start, targetStart - 1, "GET")
        ? "GET"
        : text(start, targetStart - 1);
  }

  /** Returns the target as it was sent, such as {@code /a%20b?c=d}. */
  public final String target() {
    return text(targetStart, targetEnd);
  }

  /**
   * Returns the path with its escapes decoded, such as {@code /a b}. Dot segments are left in, and
   * so is a percent sign that starts no escape.
   */
  public final String path() {
    int end = pathEnd();
    return end == pathStart ? "/" : decoded(pathStart, end, '+');
  }

  /** Returns a range of the target with its escapes decoded, and with another byte for a plus. */
  private String decoded(int from, int to, int plus) {
    byte[] decoded = new byte[to - from];
    int length = 0;
    for (int at = from; at < to; at++) {
      int b = bytes[at] == '+' ? plus : bytes[at];
      if (Syntax.isEscape(bytes, at)) {
        b = HexFormat.fromHexDigit(bytes[at + 1]) << 4 | HexFormat.fromHexDigit(bytes[at + 2]);
        at += 2;
      }
      decoded[length++] = (byte) b;
    }
    return new String(decoded, 0, length, UTF_8);
  }

  /** Returns whether {@link #path} equals this, without making a string for an ordinary path. */
  public final boolean pathIs(String path) {
    byte[] head = bytes;
    for (int at = pathStart, i = 0; ; at++, i++) {
      int b = head[at];
      if (b == ' ' || b == '?') return i == 0 ? path.equals("/") : i == path.length();
      if (b == '%' || b < 0) return path().equals(path);
      if (i == path.length() || b != path.charAt(i)) return false;
    }
  }

  /** Returns what follows the question mark, not decoded, or null if there is none. */
  public final @Nullable String query() {
    int end = pathEnd();
    return end == targetEnd ? null : text(end + 1, targetEnd);
  }

  /**
   * Returns the first query parameter of this name, decoded as a browser's form encodes it, or null
   * if there is none. One with no equals sign is empty.
   */
  public final @Nullable String parameter(String name) {
    for (int from = pathEnd() + 1, to; from < targetEnd; from = to + 1) {
      to = indexOf('&', from, targetEnd);
      int equals = indexOf('=', from, to);
      if (decoded(from, equals, ' ').equals(name)) {
        return decoded(Math.min(equals + 1, to), to, ' ');
      }
    }
    return null;
  }

  /** Returns {@code HTTP/1.1} or {@code HTTP/1.0}. */
  public final String version() {
    return http10 ? "HTTP/1.0" : "HTTP/1.1";
  }

  /** Returns the host and any port, from an absolute target or else the Host header. */
  public final @Nullable String host() {
    if (pathStart == targetStart) return header("Host");
    String origin = text(targetStart, pathStart);
    return origin.substring(origin.indexOf("://") + 3);
  }

  /** Returns the size of the body: 0 if there is none, and {@link #UNKNOWN_LENGTH} if chunked. */
  public final long contentLength() {
    return contentLength;
  }

  /** Returns the value of the first header of this name, in any case, or null if there is none. */
  public final @Nullable String header(String name) {
    int line = find(name, headersStart);
    return line < 0 ? null : value(line + name.length());
  }

  /** Returns the value of each header line of this name, in order. */
  public final List<String> headers(String name) {
    List<String> values = new ArrayList<>();
    for (int line = find(name, headersStart); line >= 0; line = find(name, nextLine(line))) {
      values.add(value(line + name.length()));
    }
    return values;
  }

  /** Passes on the name and value of every header line, in order. */
  public final void forEachHeader(BiConsumer<String, String> action) {
    for (int line = headersStart; bytes[line] > ' '; line = nextLine(line)) {
      int colon = Syntax.skipToken(bytes, line);
      action.accept(text(line, colon), value(colon));
    }
  }

  /** Returns whether the client offers to switch to a protocol, such as {@code websocket}. */
  public final boolean offersUpgrade(String protocol) {
    if (!asksToUpgrade || http10) return false;
    for (String offer : String.join(",", headers("Upgrade")).split(",", -1)) {
      if (offer.strip().equalsIgnoreCase(protocol)) return true;
    }
    return false;
  }

  private int find(String name, int from) {
    for (int line = from; bytes[line] > ' '; line = nextLine(line)) {
      int colon = line + name.length();
      if (colon < bytes.length
          && bytes[colon] == ':'
          && Syntax.matches(bytes, line, colon, name)
          && Syntax.skipToken(bytes, line) == colon) {
        return line;
      }
    }
    return -1;
  }

  private int nextLine(int line) {
    int end = Syntax.skipValue(bytes, line);
    return end + (bytes[end] == '\r' ? 2 : 1);
  }

  private String value(int colon) {
    int from = Syntax.skipBlanks(bytes, colon + 1);
    return text(from, Syntax.trim(bytes, from, Syntax.skipValue(bytes, from)));
  }

  private int pathEnd() {
    return indexOf('?', pathStart, targetEnd);
  }

  /** Returns the index of a byte in a range, or else the end of the range. */
  private int indexOf(char wanted, int from, int to) {
    int at = from;
    while (at < to && bytes[at] != wanted) at++;
    return at;
  }

  /** Compares a range with ASCII text exactly, as methods are compared. */
  final boolean is(int from, int to, String text) {
    if (to - from != text.length()) return false;
    for (int i = 0; i < text.length(); i++) {
      if (bytes[from + i] != text.charAt(i)) return false;
    }
    return true;
  }

  private String text(int from, int to) {
    return new String(bytes, from, to - from, UTF_8);
  }

  @Override
  public final String toString() {
    return targetEnd == 0 ? "an unreadable request" : method() + " " + target();
  }
}
