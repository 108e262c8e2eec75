package dev.spindle.sys;

import static dev.spindle.sys.DatagramSockets.IP;
import static dev.spindle.sys.DatagramSockets.IPV6;

import dev.spindle.sys.shim.Shim;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The two ends of a datagram in the kernel's own form: the peer's address and, if the kernel told
 * it, the local one that the peer asked. A datagram sent in the same envelope goes back the way it
 * came. It is mutable, so that it can be filled again without allocating; one thread at a time, and
 * nothing to close.
 */
public final class Envelope {
  private static final int INFO4 = Shim.constant("IP_PKTINFO");
  private static final int INFO4_BYTES = Shim.constant("sizeof in_pktinfo");
  private static final int INTERFACE4 = Shim.constant("in_pktinfo.ipi_ifindex");
  private static final int SOURCE4 = Shim.constant("in_pktinfo.ipi_spec_dst");
  private static final int ASKED4 = Shim.constant("in_pktinfo.ipi_addr");
  private static final int INFO6 = Shim.constant("IPV6_PKTINFO");
  private static final int INFO6_BYTES = Shim.constant("sizeof in6_pktinfo");
  private static final int ASKED6 = Shim.constant("in6_pktinfo.ipi6_addr");
  private static final int INTERFACE6 = Shim.constant("in6_pktinfo.ipi6_ifindex");
  private static final boolean LITTLE = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN;

  /** Senders choose their addresses, and must not be able to choose ones that collide. */
  private static final long SEED = ThreadLocalRandom.current().nextLong();

  /** The struct sockaddr, with zeros from its end to the end of that word. */
  private final long[] name = new long[Sockaddr.MAX_BYTES / Long.BYTES];

  private int nameBytes;

  /** The IP version of the address that was asked, or 0 if it is not known. */
  private int version;

  private long askedHigh;
  private long askedLow;

  /** For IPv4 the address to answer from, and for IPv6 the interface if the address needs one. */
  private int via;

  /** Makes an envelope with no address, which stands for the peer of a connected socket. */
  public Envelope() {}

  /** Makes an envelope for an address, which cannot be a host name. */
  public Envelope(Address peer) {
    byte[] struct = Sockaddr.encode(peer);
    ByteBuffer padded = ByteBuffer.wrap(Arrays.copyOf(struct, Sockaddr.MAX_BYTES));
    readName(padded.order(ByteOrder.nativeOrder()), 0, struct.length);
  }

  /** Makes this a copy of another, and returns it. */
  public Envelope set(Envelope other) {
    nameBytes = other.nameBytes;
    System.arraycopy(other.name, 0, name, 0, words());
    version = other.version;
    askedHigh = other.askedHigh;
    askedLow = other.askedLow;
    via = other.via;
    return this;
  }

  /** Returns whether there is an address. A Unix socket that was never bound has none. */
  public boolean hasPeer() {
    return nameBytes > 0;
  }

  /** Returns the peer's address. */
  public Address peer() {
    ByteBuffer struct = ByteBuffer.allocate(Sockaddr.MAX_BYTES).order(ByteOrder.nativeOrder());
    writeName(struct, 0);
    return Sockaddr.decode(struct.array(), nameBytes);
  }

  /** Returns the address that the peer sent to, given the one that the socket is bound to. */
  public Address asked(Address bound) {
    if (version == 0) return bound;
    return version == 4
        ? Address.ipv4((int) askedLow, bound.port())
        : Address.ipv6(askedHigh, askedLow, via, bound.port());
  }

  void read(Headers headers, int index) {
    ByteBuffer struct = headers.struct;
    int length = struct.getInt(Headers.header(index) + Headers.NAME_LENGTH);
    readName(struct, headers.name(index), Math.min(length, Sockaddr.MAX_BYTES));
    version = 0;
    askedHigh = 0;
    askedLow = 0;
    via = 0;
    // An IPv6 socket gets both kinds for an IPv4 datagram. Only this one can answer a broadcast.
    int at = headers.findControl(index, IP, INFO4);
    if (at >= 0) {
      int asked = swap(struct.getInt(at + ASKED4));
      version = 4;
      askedLow = asked;
      via = swap(struct.getInt(at + SOURCE4));
      // The kernel names no source for what was queued before IP_PKTINFO was set, such as the
      // datagram that made systemd start us. Groups and likely broadcasts cannot be a source.
      if (via == 0 && asked >>> 28 < 0xe && (asked & 0xff) != 0xff) via = asked;
    } else if ((at = headers.findControl(index, IPV6, INFO6)) >= 0) {
      version = 6;
      askedHigh = swap(struct.getLong(at + ASKED6));
      askedLow = swap(struct.getLong(at + ASKED6 + Long.BYTES));
      boolean linkLocal = askedHigh >>> 54 == 0xfe80 >>> 6;
      if (linkLocal) via = struct.getInt(at + INTERFACE6);
    }
  }

  void write(Headers headers, int index) {
    ByteBuffer struct = headers.struct;
    headers.setLengths(index, Math.min(nameBytes, Sockaddr.MAX_BYTES), 0);
    writeName(struct, headers.name(index));
    if (version == 4) {
      int at = headers.addControl(index, IP, INFO4, INFO4_BYTES);
      struct.putInt(at + INTERFACE4, 0).putInt(at + SOURCE4, swap(via)).putInt(at + ASKED4, 0);
    } else if (version == 6 && askedHigh >>> 56 != 0xff) {
      int at = headers.addControl(index, IPV6, INFO6, INFO6_BYTES);
      struct.putLong(at + ASKED6, swap(askedHigh)).putInt(at + INTERFACE6, via);
      struct.putLong(at + ASKED6 + Long.BYTES, swap(askedLow));
    }
  }

  private void readName(ByteBuffer struct, int at, int length) {
    nameBytes = length;
    for (int i = length; i % Long.BYTES != 0; i++) struct.put(at + i, (byte) 0);
    for (int i = 0; i < words(); i++) name[i] = struct.getLong(at + i * Long.BYTES);
  }

  private void writeName(ByteBuffer struct, int at) {
    for (int i = 0; i < words(); i++) struct.putLong(at + i * Long.BYTES, name[i]);
  }

  private int words() {
    return (nameBytes + Long.BYTES - 1) / Long.BYTES;
  }

  private static int swap(int bits) {
    return LITTLE ? Integer.reverseBytes(bits) : bits;
  }

  private static long swap(long bits) {
    return LITTLE ? Long.reverseBytes(bits) : bits;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof Envelope that) || nameBytes != that.nameBytes) return false;
    long difference = (askedHigh ^ that.askedHigh) | (askedLow ^ that.askedLow);
    for (int i = 0; i < words(); i++) difference |= name[i] ^ that.name[i];
    return difference == 0 && version == that.version && via == that.via;
  }

  @Override
  public int hashCode() {
    long hash = mix(mix(SEED ^ askedHigh) ^ askedLow);
    for (int i = 0; i < words(); i++) hash = mix(hash ^ name[i]);
    return (int) hash;
  }

  private static long mix(long bits) {
    long product = (bits ^ bits >>> 32) * (SEED | 1);
    return product ^ product >>> 29;
  }
}
