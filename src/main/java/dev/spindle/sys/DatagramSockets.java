package dev.spindle.sys;

import static dev.spindle.sys.Results.INTERRUPTED;

import dev.spindle.sys.shim.Shim;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The options that only datagram sockets have, on plain descriptors. Any thread may set them.
 * {@link ReceiveBatch} and {@link SendBatch} move the datagrams. An interface is given by its
 * index, and 0 leaves the choice to the routing table.
 */
public final class DatagramSockets {
  static {
    Shim.bind(DatagramSockets.class, "datagram");
  }

  static final int IP = Shim.constant("IPPROTO_IP");
  static final int IPV6 = Shim.constant("IPPROTO_IPV6");
  static final int UDP = Shim.constant("IPPROTO_UDP");

  private DatagramSockets() {}

  /** Has each Unix datagram carry its sender's credentials. An unbound socket gets a name too. */
  public static void receiveCredentials(int fd) throws SysException {
    set(fd, Sockets.SOL_SOCKET, "SO_PASSCRED", 1);
  }

  /**
   * Has each datagram say which address it was sent to, if the socket is bound to a wildcard. Any
   * other socket has only one address to be asked at, and is spared the work.
   */
  public static void receiveDestinations(int fd, Address bound) throws SysException {
    boolean six = bound.family() == Address.Family.IPV6;
    if (bound.high != 0 || (six ? bound.low : (int) bound.low) != 0) return;
    set(fd, IP, "IP_PKTINFO", 1);
    if (six) set(fd, IPV6, "IPV6_RECVPKTINFO", 1);
  }

  /** Lets the kernel deliver runs of datagrams as one message (UDP_GRO), if it can. */
  public static void receiveRuns(int fd) {
    trySet(fd, UDP, "UDP_GRO", 1);
  }

  /**
   * Returns whether the kernel can cut a run into datagrams (UDP_SEGMENT). Ask before sending one:
   * a kernel that cannot would send it as one long datagram.
   */
  public static boolean canSendRuns(int fd) {
    return trySet(fd, UDP, "UDP_SEGMENT", 0);
  }

  /** Shuts out the groups that only other sockets have joined, which Linux lets in by default. */
  public static void receiveOwnGroupsOnly(int fd, Address.Family family) {
    trySet(fd, IP, "IP_MULTICAST_ALL", 0);
    if (family == Address.Family.IPV6) trySet(fd, IPV6, "IPV6_MULTICAST_ALL", 0);
  }

  /** Joins a multicast group, or leaves it. The group's port plays no part. */
  public static void setMembership(int fd, Address group, int interfaceIndex, boolean member)
      throws SysException {
    byte[] request = new byte[Shim.constant("sizeof group_req")];
    struct(request).putInt(Shim.constant("group_req.gr_interface"), interfaceIndex);
    struct(request).put(Shim.constant("group_req.gr_group"), Sockaddr.encode(group));
    int name = Shim.constant(member ? "MCAST_JOIN_GROUP" : "MCAST_LEAVE_GROUP");
    try {
      Sockets.setRaw(fd, group.family() == Address.Family.IPV6 ? IPV6 : IP, name, request);
    } catch (SysException e) {
      throw e.during((member ? "join" : "leave") + " the multicast group " + group.host());
    }
  }

  /** Sets the interface that multicast leaves by, its hop limit, and whether this host hears it. */
  public static void setMulticast(
      int fd, Address.Family family, int interfaceIndex, int hops, boolean loopBack)
      throws SysException {
    // An IPv6 socket sends to IPv4 groups as well, and obeys the IPv4 options when it does.
    byte[] request = new byte[Shim.constant("sizeof ip_mreqn")];
    struct(request).putInt(Shim.constant("ip_mreqn.imr_ifindex"), interfaceIndex);
    Sockets.setRaw(fd, IP, Shim.constant("IP_MULTICAST_IF"), request);
    set(fd, IP, "IP_MULTICAST_TTL", hops);
    set(fd, IP, "IP_MULTICAST_LOOP", loopBack ? 1 : 0);
    if (family != Address.Family.IPV6) return;
    set(fd, IPV6, "IPV6_MULTICAST_IF", interfaceIndex);
    set(fd, IPV6, "IPV6_MULTICAST_HOPS", hops);
    set(fd, IPV6, "IPV6_MULTICAST_LOOP", loopBack ? 1 : 0);
  }

  /** Returns how many packets the kernel has dropped at this socket, mostly for want of room. */
  public static long drops(int fd) throws SysException {
    int at = Integer.BYTES * Shim.constant("SK_MEMINFO_DROPS");
    byte[] counters =
        Sockets.getRaw(fd, Sockets.SOL_SOCKET, Shim.constant("SO_MEMINFO"), at + Integer.BYTES);
    return Integer.toUnsignedLong(struct(counters).getInt(at));
  }

  private static boolean trySet(int fd, int level, String name, int value) {
    try {
      set(fd, level, name, value);
      return true;
    } catch (SysException e) {
      return false;
    }
  }

  private static void set(int fd, int level, String name, int value) throws SysException {
    byte[] bytes = new byte[Integer.BYTES];
    struct(bytes).putInt(value);
    Sockets.setRaw(fd, level, Shim.constant(name), bytes);
  }

  private static ByteBuffer struct(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
  }

  static long recvmmsg(int fd, long messages, int count, int flags) {
    long result;
    do {
      result = recvmmsg0(fd, messages, count, flags);
    } while (result == INTERRUPTED);
    return result;
  }

  static long sendmmsg(int fd, long messages, int count) {
    long result;
    do {
      result = sendmmsg0(fd, messages, count, Sockets.NOSIGNAL);
    } while (result == INTERRUPTED);
    return result;
  }

  private static native long recvmmsg0(int fd, long messages, int count, int flags);

  private static native long sendmmsg0(int fd, long messages, int count, int flags);
}
