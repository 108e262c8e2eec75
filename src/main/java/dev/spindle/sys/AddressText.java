package dev.spindle.sys;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** Reads and writes the text form of an {@link Address}. */
final class AddressText {
  private AddressText() {}

  static Address parse(String given) {
    String text = given.strip();
    if (text.startsWith("unix:")) return Address.unix(text.substring("unix:".length()));
    if (text.contains("://")) throw malformed(text, "leave out the scheme, and write HOST:PORT");
    int colon = text.lastIndexOf(':');
    int port = number(text.substring(colon + 1));
    if (port < 0) {
      throw malformed(text, "write HOST:PORT, [IPV6]:PORT, unix:PATH or a bare port");
    }
    if (port > 0xffff) throw malformed(text, "the port must be between 0 and 65535");
    if (colon <= 0) return Address.loopback(port);
    String host = text.substring(0, colon);
    if (host.contains(":") && !host.startsWith("[")) {
      throw malformed(text, "an IPv6 address goes in brackets, as in [::1]:7000");
    }
    return host(host, port);
  }

  static Address host(String host, int port) {
    if (host.startsWith("[") || host.contains(":")) return ipv6(host, port);
    boolean numeric = true;
    for (int i = 0; i < host.length(); i++) {
      char c = host.charAt(i);
      if (!Character.isLetterOrDigit(c) && c != '.' && c != '-' && c != '_') {
        throw malformed(host, "a host name has only letters, digits, '.', '-' and '_'");
      }
      numeric &= c == '.' || Character.isDigit(c);
    }
    return numeric ? ipv4(host, port) : Address.unresolved(host, port);
  }

  // InetAddress would look up a literal that it cannot read, and is slow to start.
  private static Address ipv4(String host, int port) {
    String[] parts = host.split("\\.", -1);
    int bits = 0;
    for (String part : parts) {
      int value = number(part);
      // Some programs read a leading zero as octal, so its meaning is in doubt.
      boolean padded = part.length() > 1 && part.startsWith("0");
      if (parts.length != 4 || value < 0 || value > 255 || padded) {
        throw malformed(
            host, "an IPv4 address is four numbers from 0 to 255, with no leading zeros");
      }
      bits = bits << 8 | value;
    }
    return Address.ipv4(bits, port);
  }

  @SuppressWarnings("AddressSelection") // In brackets it is a literal, and is never looked up.
  private static Address ipv6(String host, int port) {
    try {
      if (!host.contains(":")) throw new UnknownHostException("it has no colon");
      String bracketed = host.startsWith("[") ? host : "[" + host + "]";
      checkGroups(bracketed.substring(1).split("[%\\]]", 2)[0]);
      return Address.of(new InetSocketAddress(InetAddress.getByName(bracketed), port));
    } catch (UnknownHostException e) {
      throw malformed(host, "it is not an IPv6 address (" + e.getMessage() + ")");
    }
  }

  /** The JDK lets any number of leading zeros pass, in a dotted end too. */
  private static void checkGroups(String literal) throws UnknownHostException {
    for (String group : literal.split(":", -1)) {
      if (group.contains(".")) ipv4(group, 0);
      else if (group.length() > 4) throw new UnknownHostException("a group is too long");
    }
  }

  /** Returns the value of decimal digits, held to a million, or -1 for any other text. */
  private static int number(String digits) {
    int value = digits.isEmpty() ? -1 : 0;
    for (int i = 0; i < digits.length(); i++) {
      char c = digits.charAt(i);
      if (c < '0' || c > '9') return -1;
      value = Math.min(value * 10 + (c - '0'), 1_000_000);
    }
    return value;
  }

  private static IllegalArgumentException malformed(String text, String why) {
    return new IllegalArgumentException(printable("'" + text + "' is not an address: " + why));
  }

  /** Writes an IP address; IPv6 by RFC 5952, with its longest run of zero groups left out. */
  static String literal(Address address) {
    long low = address.low;
    if (address.family() == Address.Family.IPV4) {
      return (low >> 24 & 255)
          + "."
          + (low >> 16 & 255)
          + "."
          + (low >> 8 & 255)
          + "."
          + (low & 255);
    }
    StringBuilder groups = new StringBuilder(":");
    for (int i = 0; i < 8; i++) {
      long half = i < 4 ? address.high : low;
      groups.append(Long.toHexString(half >>> (48 - i % 4 * 16) & 0xffff)).append(':');
    }
    String scope = address.scope == 0 ? "" : "%" + address.scope;
    for (int zeros = 8; zeros >= 2; zeros--) {
      int at = groups.indexOf(":0".repeat(zeros) + ":");
      if (at < 0) continue;
      String before = at == 0 ? "" : groups.substring(1, at);
      int end = groups.length() - 1;
      return before + "::" + groups.substring(Math.min(at + 2 * zeros + 1, end), end) + scope;
    }
    return groups.substring(1, groups.length() - 1) + scope;
  }

  static String printable(String text) {
    StringBuilder safe = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (Character.isISOControl(c)) safe.append(String.format("\\x%02x", (int) c));
      else safe.append(c);
    }
    return safe.toString();
  }
}
