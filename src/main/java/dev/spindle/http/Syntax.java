package dev.spindle.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.HexFormat;

/**
 * The character classes of RFC 9110, and scans over them. A scan checks no limit: its array ends in
 * {@link #PADDING} zero bytes, and zero is in no class.
 */
final class Syntax {
  static final int PADDING = 16;

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;
  private static final boolean[] TOKEN = lettersDigitsAnd("!#$%&'*+-.^_`|~");
  private static final boolean[] NAME = lettersDigitsAnd("-._~!$&'()*+,;=");

  private Syntax() {}

  private static boolean[] lettersDigitsAnd(String others) {
    boolean[] members = new boolean[256];
    for (int c = 0; c < 128; c++) {
      members[c] = Character.isLetterOrDigit(c) || others.indexOf(c) >= 0;
    }
    return members;
  }

  static boolean isToken(int c) {
    return c >= 0 && c < TOKEN.length && TOKEN[c];
  }

  static boolean isDigit(byte b) {
    return b >= '0' && b <= '9';
  }

  static boolean isBlank(int c) {
    return c == ' ' || c == '\t';
  }

  /** Returns whether a character or a signed byte is one that no header's value may hold. */
  static boolean isControl(int c) {
    return (c >= 0 && c < ' ' && c != '\t') || c == 0x7f;
  }

  /** Returns eight bytes, the first of them lowest. */
  static long word(byte[] bytes, int at) {
    return (long) WORDS.get(bytes, at);
  }

  /** Returns what {@link #word(byte[], int)} gives for up to eight characters. */
  static long word(String text) {
    return word((text + "\0".repeat(Long.BYTES)).getBytes(US_ASCII), 0);
  }

  static int skipToken(byte[] bytes, int from) {
    int at = from;
    while (TOKEN[bytes[at] & 0xff]) at++;
    return at;
  }

  /** Skips a host and any port, as RFC 3986 has them. The host may be empty. */
  static int skipHost(byte[] bytes, int from) {
    int at = bytes[from] == '[' ? skipLiteral(bytes, from) : skipName(bytes, from);
    if (bytes[at] != ':') return at;
    at++;
    while (isDigit(bytes[at])) at++;
    return at;
  }

  private static int skipName(byte[] bytes, int from) {
    int at = from;
    while (NAME[bytes[at] & 0xff] || isEscape(bytes, at)) at++;
    return at;
  }

  /** Some clients leave an IPv6 address's zone in. */
  private static int skipLiteral(byte[] bytes, int from) {
    int at = from + 1;
    while (HexFormat.isHexDigit(bytes[at]) || bytes[at] == ':' || bytes[at] == '.') at++;
    if (at == from + 1) return from;
    if (bytes[at] == '%') at = skipName(bytes, at + 1);
    return bytes[at] == ']' ? at + 1 : from;
  }

  /** Returns whether a percent sign and two hexadecimal digits start here. */
  static boolean isEscape(byte[] bytes, int at) {
    return bytes[at] == '%'
        && HexFormat.isHexDigit(bytes[at + 1])
        && HexFormat.isHexDigit(bytes[at + 2]);
  }

  static int skipBlanks(byte[] bytes, int from) {
    int at = from;
    while (isBlank(bytes[at])) at++;
    return at;
  }

  /** Returns where a range ends without its trailing blanks. */
  static int trim(byte[] bytes, int from, int to) {
    int end = to;
    while (end > from && isBlank(bytes[end - 1])) end--;
    return end;
  }

  /** Skips everything but spaces and control characters. */
  static int skipVisible(byte[] bytes, int from) {
    return skipFrom('!', bytes, from);
  }

  /** Skips what a header's value may hold. */
  static int skipValue(byte[] bytes, int from) {
    int at = skipFrom(' ', bytes, from);
    while (bytes[at] == '\t') at = skipFrom(' ', bytes, at + 1);
    return at;
  }

  /** Finds the first byte that is under {@code lowest} or is DEL, eight at a time. */
  private static int skipFrom(int lowest, byte[] bytes, int from) {
    for (int at = from; ; at += Long.BYTES) {
      long word = word(bytes, at);
      // Such a byte borrows in one of the subtractions. A borrow disturbs only the bytes after it.
      long found = ((word - lowest * ONES) | ((word ^ (0x7f * ONES)) - ONES)) & ~word & (ONES << 7);
      if (found != 0) return at + (Long.numberOfTrailingZeros(found) >>> 3);
    }
  }

  /** Compares a range with text, ignoring the case of ASCII letters. */
  static boolean matches(byte[] bytes, int from, int to, String text) {
    if (to - from != text.length()) return false;
    for (int i = 0; i < text.length(); i++) {
      if (lower(bytes[from + i]) != lower(text.charAt(i))) return false;
    }
    return true;
  }

  private static int lower(int c) {
    return c >= 'A' && c <= 'Z' ? c | 0x20 : c;
  }

  /** Refuses a user's text that would end its header line and start another. */
  static void checkValue(String name, String value) {
    for (int i = 0; i < value.length(); i++) {
      if (isControl(value.charAt(i))) {
        throw new IllegalArgumentException(
            "the value of " + name + " has a line break or a control character at index " + i);
      }
    }
  }
}
