package dev.spindle.tools.kv;

import java.io.ByteArrayOutputStream;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * Splits a typed command as Redis does. Double quotes take the escapes of C, such as \n and \xff,
 * and single quotes only an escaped quote.
 */
final class Words {
  private static final String SPACES = " \t\n\013\f\r";

  private final byte[] line;
  private int at;

  private Words(byte[] line) {
    this.line = line;
  }

  static List<byte[]> of(byte[] line) throws ProtocolException {
    Words words = new Words(line);
    List<byte[]> all = new ArrayList<>();
    while (words.at < line.length) {
      if (words.isAt(SPACES)) words.at++;
      else all.add(words.next());
    }
    return all;
  }

  private boolean isAt(String anyOf) {
    return at < line.length && anyOf.indexOf(line[at]) >= 0;
  }

  private byte[] next() throws ProtocolException {
    ByteArrayOutputStream word = new ByteArrayOutputStream();
    while (at < line.length && !isAt(" \t\r\n\"'")) word.write(line[at++]);
    if (!isAt("\"'")) return word.toByteArray();
    byte quote = line[at++];
    while (at < line.length && line[at] != quote) {
      byte b = line[at++];
      boolean escapes = b == '\\' && (quote == '"' ? at < line.length : isAt("'"));
      word.write(escapes ? escaped() : b);
    }
    at++;
    if (at != line.length && !isAt(SPACES)) {
      throw new ProtocolException("unbalanced quotes in request");
    }
    return word.toByteArray();
  }

  private int escaped() {
    byte b = line[at++];
    if (b == 'x' && isHex(at) && isHex(at + 1)) {
      at += 2;
      return HexFormat.fromHexDigit(line[at - 2]) << 4 | HexFormat.fromHexDigit(line[at - 1]);
    }
    int known = "nrtba".indexOf(b);
    return known < 0 ? b : "\n\r\t\b\007".charAt(known);
  }

  private boolean isHex(int index) {
    return index < line.length && HexFormat.isHexDigit(line[index]);
  }
}
