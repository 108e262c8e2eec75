package dev.spindle.sys;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses an input as an address: it is refused with one line, or survives every round trip. */
public final class AddressFuzz {
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
  private static final Pattern IPV4 =
      Pattern.compile(String.join("\\.", Collections.nCopies(4, OCTET)));
  private static final Pattern GROUPS = Pattern.compile("|\\p{XDigit}{1,4}(:\\p{XDigit}{1,4})*");
  private static final Pattern LITERAL =
      Pattern.compile("(?s)(?:\\[([^%]*)(%.*)?]|([\\d.]+)):0*(\\d{1,5})");

  private AddressFuzz() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String text = new String(input, UTF_8);
    Matcher literal = LITERAL.matcher(text.strip());
    Address expected = null;
    if (literal.matches()) {
      boolean six = literal.group(3) == null;
      expected = reference(six, literal.group(six ? 1 : 3), Integer.parseInt(literal.group(4)));
    }
    Address address;
    try {
      address = Address.parse(text);
    } catch (IllegalArgumentException e) {
      assertThat(e).isExactlyInstanceOf(IllegalArgumentException.class);
      assertThat(e.getMessage().chars().anyMatch(Character::isISOControl)).isFalse();
      // Which scopes exist depends on the machine.
      assertThat(expected == null || literal.group(2) != null).as("refusing %s", text).isTrue();
      return;
    }
    if (literal.matches()) {
      assertThat(Address.ipv6(address.high, address.low, 0, address.port())).isEqualTo(expected);
    } else if (address.family() == Address.Family.IPV4 || address.family() == Address.Family.IPV6) {
      assertThat(text.strip()).matches(":?\\d+");
    }
    checkRoundTrips(address);
  }

  private static void checkRoundTrips(Address address) {
    assertThat(address.toString().chars().anyMatch(Character::isISOControl)).isFalse();
    if (address.host().chars().noneMatch(Character::isISOControl)) {
      assertThat(Address.parse(address.toString())).isEqualTo(address).hasSameHashCodeAs(address);
    }
    if (address.family() != Address.Family.UNIX) {
      assertThat(Address.of(address.host(), address.port())).isEqualTo(address);
      assertThat(Address.of(address.toInet())).isEqualTo(address);
    }
    if (address.family() != Address.Family.UNRESOLVED) {
      byte[] struct = Sockaddr.encode(address);
      assertThat(Sockaddr.decode(struct, struct.length)).isEqualTo(address);
    }
  }

  /** Reads an IP literal by the grammar of RFC 3986, or returns null. */
  public static Address reference(boolean six, String host, int port) {
    if (port > 0xffff || six != host.contains(":")) return null;
    String text = six ? host : "::ffff:" + host;
    int tail = text.lastIndexOf(':') + 1;
    Matcher dotted = IPV4.matcher(text.substring(tail));
    if (dotted.matches()) {
      byte[] octets = new byte[4];
      for (int i = 0; i < 4; i++) octets[i] = (byte) Integer.parseInt(dotted.group(i + 1));
      text =
          text.substring(0, tail)
              + new StringBuilder(HexFormat.of().formatHex(octets)).insert(4, ':');
    } else if (!six) {
      return null;
    }
    List<String> halves = new ArrayList<>();
    for (String half : text.split("::", 2)) {
      if (!GROUPS.matcher(half).matches()) return null;
      StringBuilder digits = new StringBuilder();
      for (String group : half.split(":")) {
        digits.append("0".repeat(-group.length() & 3)).append(group);
      }
      halves.add(digits.toString());
    }
    int missing = 32 - String.join("", halves).length();
    if (halves.size() == 1 ? missing != 0 : missing <= 0) return null;
    String hex = String.join("0".repeat(missing), halves);
    return Address.ipv6(
        HexFormat.fromHexDigitsToLong(hex, 0, 16),
        HexFormat.fromHexDigitsToLong(hex, 16, 32),
        0,
        port);
  }
}
