package dev.spindle.tools.kv;

import dev.spindle.buffer.Input;
import dev.spindle.codec.Decoder;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decodes Redis commands: arrays of bulk strings, or lines of words as a person types them. It
 * consumes nothing until a command is whole, and remembers how far it has checked.
 */
final class CommandDecoder implements Decoder<List<byte[]>> {
  private static final int MAX_COMMAND_BYTES = 24 << 20;
  private static final int MAX_ARGUMENTS = 1 << 20;
  private static final int MAX_DIGITS = 9;
  private static final int NOTED_ARGUMENTS = 8;
  private static final int CRLF = '\r' << 8 | '\n';

  private final Decoder<byte[]> lines = Decoder.delimited(new byte[] {'\n'}, 64 * 1024);

  /** Where each of the first arguments starts, and its length. A peer cannot make this grow. */
  private final int[] bounds = new int[2 * NOTED_ARGUMENTS];

  private int count;

  /** Where the next unchecked part starts, and how many arguments are to come from there. */
  private int checked;

  private int missing;

  /** Where the line that {@link #number} last read ends. */
  private int cursor;

  @Override
  public @Nullable List<byte[]> decode(Input in) throws ProtocolException {
    if (in.get(0) != '*') {
      byte[] line = lines.decode(in);
      return line == null ? null : Words.of(line);
    }
    if (checked == 0) {
      missing = number(in, 0, '*', MAX_ARGUMENTS);
      if (missing < 0) return null;
      checked = cursor;
    }
    for (; missing > 0; missing--) {
      int length = number(in, checked, '$', MAX_COMMAND_BYTES - checked);
      if (length < 0 || in.size() - cursor < length + 2) return null;
      if (in.getShort(cursor + length) != CRLF) {
        throw new ProtocolException("a bulk string does not end in CRLF");
      }
      if (count < NOTED_ARGUMENTS) {
        bounds[2 * count] = cursor;
        bounds[2 * count + 1] = length;
      }
      count++;
      checked = cursor + length + 2;
    }
    return take(in);
  }

  private List<byte[]> take(Input in) throws ProtocolException {
    byte[][] arguments = new byte[count][];
    for (int i = 0, next = 0; i < count; i++) {
      boolean noted = i < NOTED_ARGUMENTS;
      int length = noted ? bounds[2 * i + 1] : number(in, next, '$', MAX_COMMAND_BYTES);
      int start = noted ? bounds[2 * i] : cursor;
      arguments[i] = new byte[length];
      in.get(start, arguments[i], 0, length);
      next = start + length + 2;
    }
    in.skip(checked);
    checked = 0;
    count = 0;
    return Arrays.asList(arguments);
  }

  /** Reads a line such as "$5", and returns its number, or -1 if it has not all arrived. */
  private int number(Input in, int at, char kind, int max) throws ProtocolException {
    int size = in.size();
    if (at < size && in.get(at) != kind) throw new ProtocolException("expected '" + kind + "'");
    int value = 0;
    for (int i = at + 1; i + 1 < size; i++) {
      int digit = in.get(i) - '0';
      if (digit >= 0 && digit <= 9 && i - at <= MAX_DIGITS) {
        value = value * 10 + digit;
        continue;
      }
      if (i == at + 1 || in.getShort(i) != CRLF) {
        throw new ProtocolException("invalid length after '" + kind + "'");
      }
      if (value > max) {
        throw new ProtocolException(
            "a command may have "
                + MAX_ARGUMENTS
                + " arguments and "
                + MAX_COMMAND_BYTES
                + " bytes");
      }
      cursor = i + 2;
      return value;
    }
    return -1;
  }

  @Override
  public @Nullable List<byte[]> decodeLast(Input rest) throws ProtocolException {
    return rest.get(0) == '*' ? null : Words.of(rest.readBytes());
  }
}
