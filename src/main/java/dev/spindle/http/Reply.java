package dev.spindle.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.net.Connection;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The framing of one reply, by RFC 9112: which headers describe its body, whether the body is sent
 * at all, and how it ends. The loop only.
 */
final class Reply {
  private enum Framing {
    /** The body is dropped: a reply to HEAD, or a status that has none. */
    NONE,
    FIXED,
    CHUNKED,
    UNTIL_CLOSE
  }

  private @Nullable StringBuilder headers;
  private Framing framing = Framing.NONE;
  private long owed;

  /** The protocols of the Upgrade header, which Connection has to name (RFC 9110 7.8). */
  @Nullable String upgrade;

  /** 0 until the head is written. */
  int status;

  /** Whether the connection closes after this reply. */
  boolean last;

  void addHeader(String name, String value) {
    if (name.isEmpty() || !name.chars().allMatch(Syntax::isToken)) {
      throw new IllegalArgumentException(
          "a header's name holds only letters, digits and !#$%&'*+-.^_`|~");
    }
    Syntax.checkValue(name, value);
    switch (name.toLowerCase(Locale.ROOT)) {
      case "content-length", "content-type", "transfer-encoding", "date" ->
          throw new IllegalArgumentException(
              "the server writes " + name + " itself; respond and begin take a type and a length");
      case "connection" -> last |= value.toLowerCase(Locale.ROOT).contains("close");
      case "upgrade" -> upgrade = upgrade == null ? value : upgrade + ", " + value;
      default -> append(name, value);
    }
  }

  void append(String name, String value) {
    if (headers == null) headers = new StringBuilder(256);
    headers.append(name).append(": ").append(value).append("\r\n");
  }

  void clearHeaders() {
    headers = null;
    upgrade = null;
  }

  /**
   * Writes the head, and the body if one is given. A malformed type throws with nothing changed.
   *
   * @param mustClose whether the server has its own reason to close afterwards
   */
  void begin(
      Exchange to,
      int code,
      @Nullable String type,
      long length,
      byte @Nullable [] body,
      boolean mustClose) {
    HeadWriter writer = to.session.writer;
    writer.start(code, type);
    status = code;
    if (code == 205) writer.addLength(0);
    if (code >= 200 && code != 204 && code != 205 && code != 304) {
      if (length >= 0) writer.addLength(length);
      if (!to.head) {
        framing = length >= 0 ? Framing.FIXED : to.http10 ? Framing.UNTIL_CLOSE : Framing.CHUNKED;
      }
      if (framing == Framing.CHUNKED) writer.add(HeadWriter.CHUNKED);
    }
    owed = body == null ? length : 0;
    last |= mustClose || to.asksToClose || (to.http10 && !to.asksToKeepAlive);
    if (framing == Framing.UNTIL_CLOSE) {
      last = true;
      to.session.connection.resetUnlessEnded();
    }
    if (last && code >= 200) writer.add(HeadWriter.CLOSE);
    else if (to.http10) writer.add(HeadWriter.KEEP_ALIVE);
    if (upgrade != null) {
      append("Upgrade", upgrade);
      append("Connection", "Upgrade");
    }
    if (headers != null) writer.add(headers.toString().getBytes(UTF_8));
    writer.finish(to.session.connection, sendsBody() ? body : null);
  }

  boolean sendsBody() {
    return framing != Framing.NONE;
  }

  /** Returns how far the body would be from its stated length with this much more: 0 if exact. */
  long excess(long count) {
    return framing == Framing.FIXED ? count - owed : 0;
  }

  /** Comes before each piece that is not empty. */
  void beforePiece(Connection connection, long count) {
    owed -= count;
    if (framing == Framing.CHUNKED) connection.write(Long.toHexString(count).concat("\r\n"));
  }

  void afterPiece(Connection connection) {
    if (framing == Framing.CHUNKED) connection.write(HeadWriter.CRLF);
  }

  void end(Connection connection) {
    if (framing == Framing.CHUNKED) connection.write(HeadWriter.LAST_CHUNK);
  }
}
