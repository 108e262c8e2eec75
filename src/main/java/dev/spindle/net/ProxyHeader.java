package dev.spindle.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.spindle.sys.Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Parses one PROXY protocol header, version 1 or 2, as its bytes arrive. It takes no byte past the
 * header, and keeps only the addresses: version 2's extensions are skipped.
 */
final class ProxyHeader {
  private static final byte[] TEXT_SIGNATURE = "PROXY ".getBytes(ISO_8859_1);
  private static final byte[] BINARY_SIGNATURE = "\r\n\r\n\0\r\nQUIT\n".getBytes(ISO_8859_1);
  private static final int MAX_TEXT_BYTES = 107;
  private static final int FIXED_BYTES = 16;
  private static final int IPV4 = 1;
  private static final int IPV6 = 2;
  private static final int UNIX = 3;
  private static final int STREAM = 1;
  private static final int DATAGRAM = 2;

  private final byte[] kept = new byte[MAX_TEXT_BYTES];
  private int count;
  private boolean complete;

  /**
   * Null if the proxy spoke for itself, as in a health check, or for a client with no IP address.
   */
  @Nullable Address source;

  @Nullable Address destination;

  boolean isComplete() {
    return complete;
  }

  /** Takes bytes from the front of a buffer, and returns how many of them are the header's. */
  int take(ByteBuffer bytes, int length) throws ProtocolException {
    int taken = 0;
    while (taken < length && !complete) add(bytes.get(taken++));
    return taken;
  }

  private void add(byte next) throws ProtocolException {
    if (count < kept.length) kept[count] = next;
    boolean text = kept[0] == 'P';
    byte[] signature = text ? TEXT_SIGNATURE : BINARY_SIGNATURE;
    if (count < signature.length && next != signature[count]) {
      throw new ProtocolException("it did not start with a PROXY protocol header");
    }
    count++;
    if (text && next == '\n') {
      parseText(new String(kept, 0, count, ISO_8859_1));
    } else if (text && count == MAX_TEXT_BYTES) {
      throw malformed("is longer than " + MAX_TEXT_BYTES + " bytes");
    } else if (!text && count == FIXED_BYTES + ((kept[14] & 0xff) << 8 | (kept[15] & 0xff))) {
      parseBinary();
    }
  }

  private void parseText(String line) throws ProtocolException {
    if (!line.endsWith("\r\n")) throw malformed("does not end in CRLF");
    String[] words = line.substring(0, line.length() - 2).split(" ", -1);
    complete = true;
    if (words[1].equals("UNKNOWN")) return;
    boolean six = words[1].equals("TCP6");
    if (words.length != 6 || !(six || words[1].equals("TCP4"))) {
      throw malformed("is not 'PROXY TCP4|TCP6 SOURCE DESTINATION PORT PORT'");
    }
    source = address(six, words[2], words[4]);
    destination = address(six, words[3], words[5]);
  }

  private static Address address(boolean six, String host, String port) throws ProtocolException {
    try {
      Address address = Address.parse((six ? "[" + host + "]" : host) + ":" + port);
      boolean isIpv4 = address.family() == Address.Family.IPV4 && address.host().equals(host);
      // Address is meant for people, and forgives padding that the specification does not.
      boolean exactPort = port.equals(Integer.toString(address.port()));
      if (exactPort && (six ? !host.contains("%") : isIpv4)) return address;
    } catch (IllegalArgumentException _) {
      // Refused below, in words that do not quote the peer.
    }
    throw malformed("has a bad address or port");
  }

  private void parseBinary() throws ProtocolException {
    int versionAndCommand = kept[12] & 0xff;
    int family = kept[13] >> 4 & 0xf;
    int protocol = kept[13] & 0xf;
    complete = true;
    if (versionAndCommand == 0x20) return;
    if (versionAndCommand != 0x21) throw malformed("has an unknown version or command");
    if (family > UNIX || protocol > DATAGRAM) throw malformed("has an unknown family or protocol");
    if (protocol != STREAM || (family != IPV4 && family != IPV6)) return;
    int size = family == IPV4 ? 4 : 16;
    int ports = FIXED_BYTES + 2 * size;
    if (count < ports + 4) throw malformed("is too short for its addresses");
    source = address(FIXED_BYTES, size, ports);
    destination = address(FIXED_BYTES + size, size, ports + 2);
  }

  private Address address(int at, int size, int portAt) {
    try {
      InetAddress host = InetAddress.getByAddress(Arrays.copyOfRange(kept, at, at + size));
      return Address.of(new InetSocketAddress(host, ByteBuffer.wrap(kept).getChar(portAt)));
    } catch (UnknownHostException e) {
      throw new AssertionError("4 and 16 bytes are legal lengths", e);
    }
  }

  private static ProtocolException malformed(String why) {
    return new ProtocolException("its PROXY protocol header " + why);
  }
}
