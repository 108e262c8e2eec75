package dev.spindle.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where a socket is: an IP address or a host name with a port, or the path or abstract name of a
 * Unix socket. Immutable. Only {@link #resolve} looks a name up.
 */
public final class Address {
  /** The kinds of address. */
  public enum Family {
    IPV4,
    IPV6,
    UNIX,
    /** A host name, which must be {@linkplain Address#resolve resolved} before a system call. */
    UNRESOLVED
  }

  /** The longest Unix path or abstract name; sun_path has one byte more, for a zero. */
  private static final int MAX_UNIX_BYTES = 107;

  // An IPv4 address is kept in its mapped form, ::ffff:a.b.c.d, so the two are equal.
  private static final long MAPPED = 0xffffL << 32;

  final long high;
  final long low;
  final int scope;
  private final char port;
  private final boolean unix;

  /** A host name or a Unix path. An abstract name has a zero in front, as it has in the kernel. */
  final @Nullable String name;

  private Address(long high, long low, int scope, int port, boolean unix, @Nullable String name) {
    if (port < 0 || port > 0xffff) {
      throw new IllegalArgumentException("port " + port + " is not between 0 and 65535");
    }
    this.high = high;
    this.low = low;
    this.scope = scope;
    this.port = (char) port;
    this.unix = unix;
    this.name = name;
  }

  /** Returns the IPv4 address with these 32 bits, the first number in the highest eight. */
  public static Address ipv4(int bits, int port) {
    return ipv6(0, MAPPED | Integer.toUnsignedLong(bits), 0, port);
  }

  static Address ipv6(long high, long low, int scope, int port) {
    return new Address(high, low, scope, port, false, null);
  }

  static Address unresolved(String host, int port) {
    return new Address(0, 0, 0, port, false, host);
  }

  static Address unixAsGiven(String name) {
    return new Address(0, 0, 0, 0, true, name);
  }

  /**
   * Reads {@code 127.0.0.1:7000}, {@code [::1]:7000}, {@code host:7000}, {@code unix:PATH}, {@code
   * unix:@name}, or a bare port, which stands for 127.0.0.1.
   *
   * @throws IllegalArgumentException with the reason, if it is none of these
   */
  public static Address parse(String text) {
    return AddressText.parse(text);
  }

  /** Returns 127.0.0.1 with a port. Port 0 lets the kernel choose one when binding. */
  public static Address loopback(int port) {
    return ipv4(0x7f000001, port);
  }

  /** Returns the address of a host, given as a name or as an IPv4 or IPv6 literal. */
  public static Address of(String host, int port) {
    return AddressText.host(host, port);
  }

  /** Converts an address of the JDK's. */
  public static Address of(InetSocketAddress address) {
    if (address.isUnresolved()) return of(address.getHostString(), address.getPort());
    ByteBuffer bits = ByteBuffer.wrap(address.getAddress().getAddress());
    return address.getAddress() instanceof Inet6Address v6
        ? ipv6(bits.getLong(0), bits.getLong(8), v6.getScopeId(), address.getPort())
        : ipv4(bits.getInt(0), address.getPort());
  }

  /** Returns the address of a Unix socket: a path, or an abstract name after {@code @}. */
  public static Address unix(String name) {
    boolean isAbstract = name.startsWith("@");
    int bytes = name.getBytes(UTF_8).length - (isAbstract ? 1 : 0);
    if (bytes == 0 || bytes > MAX_UNIX_BYTES) {
      throw new IllegalArgumentException(
          "a Unix socket's name takes 1 to "
              + MAX_UNIX_BYTES
              + " bytes, and '"
              + AddressText.printable(name)
              + "' has "
              + bytes);
    }
    if (!isAbstract && name.indexOf(0) >= 0) {
      throw new IllegalArgumentException("a Unix socket's path cannot hold a zero byte");
    }
    return unixAsGiven(isAbstract ? '\0' + name.substring(1) : name);
  }

  /** Returns the kind of address. An IPv4 address mapped into IPv6 counts as IPv4. */
  public Family family() {
    if (name != null) return unix ? Family.UNIX : Family.UNRESOLVED;
    return high == 0 && (low & ~0xffffffffL) == MAPPED ? Family.IPV4 : Family.IPV6;
  }

  /** Returns the port, or 0 for a Unix socket. */
  public int port() {
    return port;
  }

  /**
   * Returns the bits that {@link #ipv4} takes.
   *
   * @throws IllegalStateException for any other family
   */
  public int ipv4Bits() {
    if (family() != Family.IPV4) throw new IllegalStateException(this + " is not an IPv4 address");
    return (int) low;
  }

  /** Returns the host name or IP literal, or a Unix socket's path or {@code @name}. */
  public String host() {
    if (name == null) return AddressText.literal(this);
    return name.startsWith("\0") ? "@" + name.substring(1) : name;
  }

  /** Returns whether this is a Unix socket with a file, rather than an abstract name or none. */
  public boolean isPath() {
    return unix && name != null && !name.isEmpty() && name.charAt(0) != 0;
  }

  /** Returns the addresses of a host name, which can block for seconds, or else this address. */
  public List<Address> resolve() throws UnknownHostException {
    if (family() != Family.UNRESOLVED) return List.of(this);
    List<Address> found = new ArrayList<>();
    for (InetAddress each : InetAddress.getAllByName(name)) {
      found.add(of(new InetSocketAddress(each, port)));
    }
    return List.copyOf(found);
  }

  /**
   * Converts to an address of the JDK's, with no look-up.
   *
   * @throws IllegalStateException for a Unix socket
   */
  public InetSocketAddress toInet() {
    if (unix) throw new IllegalStateException(this + " is not an IP address");
    if (name != null) return InetSocketAddress.createUnresolved(name, port);
    byte[] bits = ByteBuffer.allocate(16).putLong(high).putLong(low).array();
    try {
      return new InetSocketAddress(
          scope == 0
              ? InetAddress.getByAddress(bits)
              : Inet6Address.getByAddress(null, bits, scope),
          port);
    } catch (UnknownHostException e) {
      throw new AssertionError("16 bytes are a legal length", e);
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Address that
        && high == that.high
        && low == that.low
        && scope == that.scope
        && port == that.port
        && unix == that.unix
        && Objects.equals(name, that.name);
  }

  @Override
  public int hashCode() {
    return (Long.hashCode(high * 31 + low) * 31 + port) * 31 + Objects.hashCode(name);
  }

  /** Returns the form that {@link #parse} reads, with control characters escaped. */
  @Override
  public String toString() {
    // A peer chooses its own Unix name, and this text goes into log lines.
    if (unix) return "unix:" + AddressText.printable(host());
    return family() == Family.IPV6 ? "[" + host() + "]:" + port() : host() + ":" + port();
  }
}
