package dev.spindle.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.fuzz.Fuzz;
import dev.spindle.sys.Address;
import dev.spindle.sys.AddressFuzz;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.IntSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses an input as a PROXY header, whole and in pieces, beside a reading of the specification.
 */
public final class ProxyFuzz {
  private static final Pattern TEXT =
      Pattern.compile(
          "PROXY (?:UNKNOWN(?: [^\n]*)?|TCP([46]) (\\S+) (\\S+) (0|[1-9]\\d{0,4}) (0|[1-9]\\d{0,4}))\r\n");

  private record Header(int length, Address source, Address destination) {}

  private ProxyFuzz() {}

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    String text = new String(input, ISO_8859_1);
    Header expected = text.startsWith("\r\n\r\n\0\r\nQUIT\n") ? binary(input) : text(text);
    assertThat(parse(input, () -> input.length)).isEqualTo(expected);
    assertThat(parse(input, Fuzz.pieces(input))).isEqualTo(expected);
  }

  /** Returns null, as the references do, for a header that is refused or incomplete. */
  private static Header parse(byte[] input, IntSupplier sizes) {
    ProxyHeader header = new ProxyHeader();
    int at = 0;
    try {
      while (at < input.length && !header.isComplete()) {
        int size = Math.min(sizes.getAsInt(), input.length - at);
        at += header.take(ByteBuffer.wrap(input, at, size).slice(), size);
      }
    } catch (ProtocolException e) {
      return null;
    }
    return header.isComplete() ? new Header(at, header.source, header.destination) : null;
  }

  private static Header text(String text) {
    Matcher line = TEXT.matcher(text);
    if (!line.lookingAt() || line.end() > 107) return null;
    if (line.group(1) == null) return new Header(line.end(), null, null);
    boolean six = line.group(1).equals("6");
    Address source = AddressFuzz.reference(six, line.group(2), Integer.parseInt(line.group(4)));
    Address to = AddressFuzz.reference(six, line.group(3), Integer.parseInt(line.group(5)));
    return source == null || to == null ? null : new Header(line.end(), source, to);
  }

  private static Header binary(byte[] input) throws Exception {
    ByteBuffer bytes = ByteBuffer.wrap(input);
    if (input.length < 16 || input.length < 16 + bytes.getChar(14)) return null;
    int length = 16 + bytes.getChar(14);
    Header anonymous = new Header(length, null, null);
    if (input[12] != 0x21) return input[12] == 0x20 ? anonymous : null;
    if (input[13] != 0x11 && input[13] != 0x21) {
      return (input[13] & 0xff) < 0x40 && (input[13] & 0xf) < 3 ? anonymous : null;
    }
    int size = input[13] == 0x11 ? 4 : 16;
    if (length < 20 + 2 * size) return null;
    Address[] ends = new Address[2];
    for (int i = 0; i < 2; i++) {
      byte[] host = Arrays.copyOfRange(input, 16 + i * size, 16 + (i + 1) * size);
      int port = bytes.getChar(16 + 2 * size + 2 * i);
      ends[i] = Address.of(new InetSocketAddress(InetAddress.getByAddress(host), port));
    }
    return new Header(length, ends[0], ends[1]);
  }
}
