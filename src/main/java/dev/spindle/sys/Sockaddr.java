package dev.spindle.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.sys.shim.Shim;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/** Converts between an {@link Address} and the kernel's struct sockaddr. */
final class Sockaddr {
  /** Room for any address. */
  static final int MAX_BYTES = Shim.constant("sizeof sockaddr_storage");

  private static final int INET = Shim.constant("AF_INET");
  private static final int INET6 = Shim.constant("AF_INET6");
  private static final int UNIX = Shim.constant("AF_UNIX");
  private static final int SIZE4 = Shim.constant("sizeof sockaddr_in");
  private static final int PORT4 = Shim.constant("sockaddr_in.sin_port");
  private static final int BITS4 = Shim.constant("sockaddr_in.sin_addr");
  private static final int SIZE6 = Shim.constant("sizeof sockaddr_in6");
  private static final int PORT6 = Shim.constant("sockaddr_in6.sin6_port");
  private static final int BITS6 = Shim.constant("sockaddr_in6.sin6_addr");
  private static final int SCOPE6 = Shim.constant("sockaddr_in6.sin6_scope_id");
  private static final int PATH = Shim.constant("sockaddr_un.sun_path");

  private Sockaddr() {}

  /** Returns the AF_ number of a family. */
  static int number(Address.Family family) {
    return switch (family) {
      case IPV4 -> INET;
      case IPV6 -> INET6;
      case UNIX -> UNIX;
      case UNRESOLVED ->
          throw new IllegalArgumentException("a system call takes no host name; resolve it first");
    };
  }

  /** Returns the struct at its exact length, which is part of an abstract name. */
  static byte[] encode(Address address) {
    int family = number(address.family());
    ByteBuffer struct;
    if (family == INET) {
      struct = ByteBuffer.allocate(SIZE4);
      struct.putShort(PORT4, (short) address.port()).putInt(BITS4, (int) address.low);
    } else if (family == INET6) {
      struct = ByteBuffer.allocate(SIZE6).putShort(PORT6, (short) address.port());
      struct.putLong(BITS6, address.high).putLong(BITS6 + 8, address.low);
      struct.order(ByteOrder.nativeOrder()).putInt(SCOPE6, address.scope);
    } else {
      byte[] name = Objects.requireNonNull(address.name).getBytes(UTF_8);
      struct = ByteBuffer.allocate(PATH + name.length).put(PATH, name);
    }
    return struct.order(ByteOrder.nativeOrder()).putShort(0, (short) family).array();
  }

  static Address decode(byte[] bytes, int length) {
    ByteBuffer network = ByteBuffer.wrap(bytes);
    ByteBuffer host = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    int family = length == 0 ? UNIX : host.getShort(0);
    if (family == INET) return Address.ipv4(network.getInt(BITS4), network.getChar(PORT4));
    if (family == INET6) {
      long high = network.getLong(BITS6);
      long low = network.getLong(BITS6 + 8);
      return Address.ipv6(high, low, host.getInt(SCOPE6), network.getChar(PORT6));
    }
    if (family != UNIX) throw new IllegalArgumentException("unknown address family " + family);
    int end = Math.max(length, PATH);
    // A path comes with or without a final zero; in an abstract name every byte counts.
    while (end > PATH && bytes[PATH] != 0 && bytes[end - 1] == 0) end--;
    return Address.unixAsGiven(end == PATH ? "" : new String(bytes, PATH, end - PATH, UTF_8));
  }
}
