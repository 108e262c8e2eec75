package dev.spindle.http;

import static dev.spindle.http.Syntax.isDigit;
import static dev.spindle.http.Syntax.matches;
import static dev.spindle.http.Syntax.skipBlanks;
import static dev.spindle.http.Syntax.skipToken;
import static dev.spindle.http.Syntax.trim;
import static dev.spindle.http.Syntax.word;

/**
 * Validates a head by RFC 9112 in one pass, and notes where its parts lie and how its body is
 * framed. It makes no strings. One connection's thread only.
 */
final class HeadParser {
  /** The bytes ran out before anything was wrong. */
  static final int INCOMPLETE = -1;

  private static final long GET = word("GET ");
  private static final long HTTP_1_1 = word("HTTP/1.1");
  private static final long HOST = word("host");
  private static final long LOWER_CASE = word("    ");
  private static final long FOUR_BYTES = 0xffffffffL;
  private static final String VERSION_FORM = "HTTP/0.0";

  private final HttpLimits limits;
  private int limit;
  private boolean sawLength;
  private boolean sawCodings;
  private boolean chunkedLast;
  private boolean otherCoding;

  HeadParser(HttpLimits limits) {
    this.limits = limits;
  }

  /**
   * Returns where the head ends, or {@link #INCOMPLETE}.
   *
   * @param bytes a head from {@code start} on, and {@link Syntax#PADDING} at the end
   */
  int parse(byte[] bytes, int start, Request into) throws HttpException {
    limit = bytes.length - Syntax.PADDING;
    into.bytes = bytes;
    into.start = start;
    int at = requestLine(bytes, start, into);
    if (at == INCOMPLETE) return INCOMPLETE;
    // A person with netcat ends every line in LF. One bare LF among CRLFs is another matter: a
    // proxy in front may have taken it for part of a value.
    boolean crlf = bytes[at] == '\r';
    at = lineEnd(bytes, at, crlf, "the request line does not end after the version");
    if (at == INCOMPLETE) return INCOMPLETE;
    into.headersStart = at;
    return headers(bytes, at, crlf, into);
  }

  private int requestLine(byte[] bytes, int start, Request into) throws HttpException {
    boolean get = (word(bytes, start) & FOUR_BYTES) == GET;
    int space = get ? start + 3 : skipToken(bytes, start);
    if (space == start || bytes[space] != ' ') return bad(space, "the method is malformed");
    into.head = !get && into.is(start, space, "HEAD");
    int target = space + 1;
    int end = Syntax.skipVisible(bytes, target);
    if (end == target || bytes[end] != ' ') {
      return bad(end, "the request line is not a method, a target and a version");
    }
    into.targetStart = target;
    into.pathStart = target;
    into.targetEnd = end;
    int after = word(bytes, end + 1) == HTTP_1_1 ? end + 9 : unusualVersion(bytes, end + 1, into);
    if (after == INCOMPLETE) return INCOMPLETE;
    // A 2xx reply would tell the client that a tunnel is open, whatever the target.
    if (!get && into.is(start, space, "CONNECT")) {
      throw new HttpException(501, "this server is not a proxy");
    }
    if (bytes[target] != '/') unusualTarget(bytes, into);
    return after;
  }

  private static void unusualTarget(byte[] bytes, Request into) throws HttpException {
    int from = into.targetStart;
    if (into.is(into.start, into.targetEnd, "OPTIONS *")) return;
    int host = from + (matches(bytes, from, from + 8, "https://") ? 8 : 7);
    if (host == from + 8 || matches(bytes, from, host, "http://")) {
      int end = Syntax.skipHost(bytes, host);
      into.pathStart = end;
      boolean named = end > host && bytes[host] != ':';
      if (named && (bytes[end] == '/' || bytes[end] == '?' || bytes[end] == ' ')) return;
    }
    throw new HttpException(400, "the target is neither a path nor an http URL");
  }

  private int unusualVersion(byte[] bytes, int from, Request into) throws HttpException {
    for (int i = 0; i < VERSION_FORM.length(); i++) {
      char wanted = VERSION_FORM.charAt(i);
      if (wanted == '0' ? !isDigit(bytes[from + i]) : bytes[from + i] != wanted) {
        return bad(from + i, "the version is malformed, or the target has a space in it");
      }
    }
    if (bytes[from + 5] != '1') throw new HttpException(505, "this server speaks HTTP/1.1");
    into.http10 = bytes[from + 7] == '0';
    return from + VERSION_FORM.length();
  }

  private int headers(byte[] bytes, int from, boolean crlf, Request into) throws HttpException {
    sawLength = sawCodings = chunkedLast = otherCoding = false;
    int hosts = 0;
    int at = from;
    for (int count = 1; bytes[at] != '\r' && bytes[at] != '\n'; count++) {
      int name = at;
      int colon = skipToken(bytes, name);
      if (colon == name || bytes[colon] != ':') {
        return bad(colon, "a header line does not start with a name and a colon");
      }
      if (count > limits.maxHeaders) {
        throw new HttpException(431, "there are more than " + limits.maxHeaders + " headers");
      }
      int end = Syntax.skipValue(bytes, colon + 1);
      at = lineEnd(bytes, end, crlf, "a header has a control character or a stray line ending");
      if (at == INCOMPLETE) return INCOMPLETE;
      switch (colon - name) {
        case 4 -> {
          if (((word(bytes, name) & FOUR_BYTES) | LOWER_CASE) == HOST) {
            hosts++;
            int after = skipBlanks(bytes, Syntax.skipHost(bytes, skipBlanks(bytes, colon + 1)));
            if (after != end) throw new HttpException(400, "the Host header is malformed");
          }
        }
        case 6, 10, 14, 17 -> interpret(bytes, name, colon, end, into);
        default -> {}
      }
    }
    at = lineEnd(bytes, at, crlf, "the head has a stray line ending");
    if (at == INCOMPLETE) return INCOMPLETE;
    if (hosts != 1 && !(hosts == 0 && into.http10)) {
      throw new HttpException(400, "a request needs exactly one Host header");
    }
    if (sawCodings) checkCodings(into);
    return at;
  }

  /** Acts on the headers that concern the server. Each of them is a list. */
  private void interpret(byte[] bytes, int name, int colon, int end, Request into)
      throws HttpException {
    boolean connection = matches(bytes, name, colon, "connection");
    boolean length = matches(bytes, name, colon, "content-length");
    boolean codings = matches(bytes, name, colon, "transfer-encoding");
    if (!connection && !length && !codings && !matches(bytes, name, colon, "expect")) return;
    sawCodings |= codings;
    for (int comma = colon; comma < end; ) {
      int from = skipBlanks(bytes, comma + 1);
      comma = from;
      while (comma < end && bytes[comma] != ',') comma++;
      int to = trim(bytes, from, comma);
      if (length) {
        contentLength(bytes, from, to, into);
      } else if (connection) {
        into.asksToKeepAlive |= matches(bytes, from, to, "keep-alive");
        into.asksToClose |= matches(bytes, from, to, "close");
        into.asksToUpgrade |= matches(bytes, from, to, "upgrade");
      } else if (from < to && codings) {
        if (chunkedLast) throw new HttpException(400, "a transfer coding follows chunked");
        chunkedLast = matches(bytes, from, to, "chunked");
        otherCoding |= !chunkedLast;
      } else if (from < to && !into.http10) {
        into.expectsContinue = matches(bytes, from, to, "100-continue");
        if (!into.expectsContinue) throw new HttpException(417, "only 100-continue can be met");
      }
    }
  }

  private void contentLength(byte[] bytes, int from, int to, Request into) throws HttpException {
    long length = 0;
    int at = from;
    for (; at < to && isDigit(bytes[at]); at++) {
      if (length >= Long.MAX_VALUE / 10) throw new HttpException(413, "Content-Length is absurd");
      length = length * 10 + (bytes[at] - '0');
    }
    if (at == from || at < to) throw new HttpException(400, "Content-Length is not a number");
    if (sawLength && length != into.contentLength) {
      throw new HttpException(400, "Content-Length has two different values");
    }
    sawLength = true;
    into.contentLength = length;
  }

  private void checkCodings(Request into) throws HttpException {
    if (into.http10) throw new HttpException(400, "HTTP/1.0 has no Transfer-Encoding");
    if (sawLength) throw new HttpException(400, "Transfer-Encoding excludes Content-Length");
    if (!chunkedLast) throw new HttpException(400, "the last transfer coding is not chunked");
    if (otherCoding) throw new HttpException(501, "the only transfer coding here is chunked");
    into.contentLength = Request.UNKNOWN_LENGTH;
  }

  private int lineEnd(byte[] bytes, int at, boolean crlf, String problem) throws HttpException {
    if (crlf && bytes[at] != '\r') return bad(at, problem);
    int last = crlf ? at + 1 : at;
    return bytes[last] == '\n' ? last + 1 : bad(last, problem);
  }

  /** A scan has stopped at a byte that does not belong, which may be only the padding. */
  private int bad(int at, String problem) throws HttpException {
    if (at >= limit) return INCOMPLETE;
    throw new HttpException(400, problem);
  }
}
