package dev.spindle.sys;

import static dev.spindle.sys.Results.INTERRUPTED;
import static dev.spindle.sys.Results.TRACED;
import static dev.spindle.sys.Results.check;
import static dev.spindle.sys.Results.checkTraced;
import static dev.spindle.sys.Results.count;

import dev.spindle.sys.shim.Shim;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The socket calls, on plain descriptors. Any thread may make them. The caller closes each
 * descriptor that it gets with {@link Descriptors#close}; all are created close-on-exec. A call
 * that a signal interrupts is made again, and none raises SIGPIPE.
 */
public final class Sockets {
  static {
    Shim.bind(Sockets.class, "socket");
  }

  /** The type of a TCP or Unix stream socket. */
  public static final int STREAM = Shim.constant("SOCK_STREAM");

  /** The type of a UDP or Unix datagram socket. */
  public static final int DATAGRAM = Shim.constant("SOCK_DGRAM");

  /** Added to a type, or given to {@link #accept}, sets O_NONBLOCK with no further call. */
  public static final int NONBLOCK = Shim.constant("SOCK_NONBLOCK");

  /** For {@link #shutdown}: stop reading. The peer is not told. */
  public static final int SHUT_RD = Shim.constant("SHUT_RD");

  /** For {@link #shutdown}: send FIN after the data already written. */
  public static final int SHUT_WR = Shim.constant("SHUT_WR");

  /** For {@link #shutdown}: both. */
  public static final int SHUT_RDWR = Shim.constant("SHUT_RDWR");

  static final int NOSIGNAL = Shim.constant("MSG_NOSIGNAL");
  static final int SOL_SOCKET = Shim.constant("SOL_SOCKET");
  private static final int PEEK = Shim.constant("MSG_PEEK");
  private static final int CLOEXEC = Shim.constant("SOCK_CLOEXEC");
  private static final int MAX_OPTION_BYTES = Shim.constant("SMALL");

  /**
   * A connection that was accepted. Whoever accepted it closes the descriptor.
   *
   * @param fd its descriptor
   * @param peer where it came from
   */
  public record Accepted(int fd, Address peer) {}

  /**
   * Who was at the other end of a Unix socket when it connected.
   *
   * @param pid the process, or 0 if it is in another namespace
   * @param uid its effective user
   * @param gid its effective group
   */
  public record Credentials(long pid, long uid, long gid) {}

  private Sockets() {}

  /**
   * Creates a socket of type {@link #STREAM} or {@link #DATAGRAM}, with {@link #NONBLOCK} or not.
   */
  public static int socket(Address.Family family, int type) throws SysException {
    long result = socket0(Sockaddr.number(family), type | CLOEXEC);
    if (TRACED) Trace.call("socket", family + ", " + typeNames(type), result);
    return (int) checkTraced(result, "socket", "create a socket for", family);
  }

  private static String typeNames(int type) {
    int kind = type & ~(NONBLOCK | CLOEXEC);
    String name = kind == STREAM ? "SOCK_STREAM" : kind == DATAGRAM ? "SOCK_DGRAM" : "type " + kind;
    return name + ((type & NONBLOCK) == 0 ? "" : "|SOCK_NONBLOCK") + "|SOCK_CLOEXEC";
  }

  /** Creates two Unix sockets that are connected to each other. */
  public static Descriptors.Pair pair(int type) throws SysException {
    long result = socketpair0(type | CLOEXEC);
    return Descriptors.Pair.made(result, "socketpair", "a pair of sockets");
  }

  /** Gives a socket its local address. */
  public static void bind(int fd, Address address) throws SysException {
    check(bind0(fd, Sockaddr.encode(address)), "bind", "bind to", address);
  }

  /** Starts to queue connections. The kernel holds the backlog to net.core.somaxconn. */
  public static void listen(int fd, int backlog) throws SysException {
    check(listen0(fd, backlog), "listen", "listen on", fd);
  }

  /**
   * Connects, and returns true if that is done. After false, wait for {@link Epoll#OUT} and call
   * {@link #finishConnect}. A Unix listener whose backlog is full gives EAGAIN, which is thrown:
   * nothing is in progress then.
   */
  public static boolean connect(int fd, Address address) throws SysException {
    byte[] struct = Sockaddr.encode(address);
    long result;
    do {
      result = connect0(fd, struct);
    } while (result == INTERRUPTED);
    if (TRACED) Trace.call("connect", fd + ", " + address, result);
    if (-result == Errno.EINPROGRESS.number() || -result == Errno.EALREADY.number()) return false;
    checkTraced(result, "connect", "connect to", address);
    return true;
  }

  /** Throws the error, if there was one, of a connect that has ended. */
  public static void finishConnect(int fd, Address address) throws SysException {
    checkTraced(-get(fd, SocketOption.SO_ERROR), "connect", "connect to", address);
  }

  /**
   * Takes a connection with accept4. Returns null if a non-blocking listener has none.
   *
   * @param flags {@link #NONBLOCK} or 0: the listener's own setting is not inherited
   */
  public static @Nullable Accepted accept(int fd, int flags) throws SysException {
    byte[] peer = new byte[Sockaddr.MAX_BYTES];
    long result;
    do {
      result = accept40(fd, peer, flags | CLOEXEC);
    } while (result == INTERRUPTED);
    if (TRACED) Trace.call("accept4", fd, result < 0 ? result : (int) result);
    if (result == Results.WOULD_BLOCK) return null;
    checkTraced(result, "accept4", "accept on", fd);
    return new Accepted((int) result, Sockaddr.decode(peer, (int) (result >>> 32)));
  }

  /** Receives into a range. Returns the count, 0 at the end, or {@link Descriptors#AGAIN}. */
  public static int recv(int fd, Memory into, int offset, int length) throws SysException {
    return receive(fd, into, offset, length, 0);
  }

  /** Does as {@link #recv}, but leaves the bytes to be received again (MSG_PEEK). */
  public static int peek(int fd, Memory into, int offset, int length) throws SysException {
    return receive(fd, into, offset, length, PEEK);
  }

  private static int receive(int fd, Memory into, int offset, int length, int flags)
      throws SysException {
    long result;
    do {
      result = recv0(fd, into.target(offset, length), length, flags);
    } while (result == INTERRUPTED);
    Reference.reachabilityFence(into);
    return count(result, "recv", "receive from", fd);
  }

  /** Sends from a range. Returns the count, which may be short, or {@link Descriptors#AGAIN}. */
  public static int send(int fd, Memory from, int offset, int length) throws SysException {
    long result;
    do {
      result = send0(fd, from.source(offset, length), length, NOSIGNAL);
    } while (result == INTERRUPTED);
    Reference.reachabilityFence(from);
    return count(result, "send", "send to", fd);
  }

  /** Shuts {@link #SHUT_RD}, {@link #SHUT_WR} or {@link #SHUT_RDWR}; the descriptor stays open. */
  public static void shutdown(int fd, int how) throws SysException {
    long result = shutdown0(fd, how);
    if (TRACED) {
      String name = how == SHUT_WR ? "SHUT_WR" : how == SHUT_RD ? "SHUT_RD" : "SHUT_RDWR";
      Trace.call("shutdown", fd + ", " + name, result);
    }
    checkTraced(result, "shutdown", "shut down", fd);
  }

  /** Makes the close of a TCP socket drop what is unsent and send a reset (SO_LINGER of zero). */
  public static void resetOnClose(int fd) throws SysException {
    byte[] linger = new byte[Shim.constant("sizeof linger")];
    struct(linger).putInt(Shim.constant("linger.l_onoff"), 1);
    setRaw(fd, SOL_SOCKET, Shim.constant("SO_LINGER"), linger);
  }

  /** Returns the address that a socket is bound to. */
  public static Address localAddress(int fd) throws SysException {
    byte[] struct = new byte[Sockaddr.MAX_BYTES];
    long length = check(getsockname0(fd, struct), "getsockname", "get the address of", fd);
    return Sockaddr.decode(struct, (int) length);
  }

  /** Returns the address that a socket is connected to. */
  public static Address remoteAddress(int fd) throws SysException {
    byte[] struct = new byte[Sockaddr.MAX_BYTES];
    long length = check(getpeername0(fd, struct), "getpeername", "get the peer of", fd);
    return Sockaddr.decode(struct, (int) length);
  }

  /** Returns who is at the other end of a Unix socket (SO_PEERCRED). */
  public static Credentials peerCredentials(int fd) throws SysException {
    ByteBuffer ucred =
        struct(getRaw(fd, SOL_SOCKET, Shim.constant("SO_PEERCRED"), Shim.constant("sizeof ucred")));
    return new Credentials(
        ucred.getInt(Shim.constant("ucred.pid")),
        Integer.toUnsignedLong(ucred.getInt(Shim.constant("ucred.uid"))),
        Integer.toUnsignedLong(ucred.getInt(Shim.constant("ucred.gid"))));
  }

  /** Returns how many bytes the kernel still holds for the peer (SIOCOUTQ). */
  public static int unsent(int fd) throws SysException {
    return (int) check(outq0(fd), "ioctl", "measure the send queue of", fd);
  }

  /** Sets a named option. */
  public static void set(int fd, SocketOption option, int value) throws SysException {
    byte[] bytes = new byte[Integer.BYTES];
    struct(bytes).putInt(value);
    long result = setsockopt0(fd, option.level, option.number, bytes);
    if (TRACED) Trace.call("setsockopt", fd + ", " + option + ", " + value, result);
    if (result < 0) checkTraced(result, "setsockopt", "set " + option + " to " + value + " on", fd);
  }

  /** Reads a named option. */
  public static int get(int fd, SocketOption option) throws SysException {
    byte[] bytes = new byte[Integer.BYTES];
    long result = getsockopt0(fd, option.level, option.number, bytes);
    if (TRACED) {
      Trace.call(
          "getsockopt",
          fd + ", " + option,
          Math.min(result, 0),
          " {" + struct(bytes).getInt() + "}");
    }
    if (result < 0) checkTraced(result, "getsockopt", "get " + option + " of", fd);
    return struct(bytes).getInt();
  }

  /** Sets any option by its numbers. The value is C's, in native byte order, 512 bytes at most. */
  public static void setRaw(int fd, int level, int name, byte[] value) throws SysException {
    checkOptionSize(value.length);
    long result = setsockopt0(fd, level, name, value);
    check(result, "setsockopt", "set option " + name + " of level " + level + " on", fd);
  }

  /** Reads any option by its numbers, and returns up to {@code maxBytes} of its value. */
  public static byte[] getRaw(int fd, int level, int name, int maxBytes) throws SysException {
    checkOptionSize(maxBytes);
    byte[] value = new byte[maxBytes];
    long result = getsockopt0(fd, level, name, value);
    check(result, "getsockopt", "get option " + name + " of level " + level + " of", fd);
    return Arrays.copyOf(value, (int) result);
  }

  private static void checkOptionSize(int bytes) {
    if (bytes < 0 || bytes > MAX_OPTION_BYTES) {
      throw new IllegalArgumentException(
          "an option takes 0 to " + MAX_OPTION_BYTES + " bytes, not " + bytes);
    }
  }

  private static ByteBuffer struct(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
  }

  private static native long socket0(int family, int type);

  private static native long socketpair0(int type);

  private static native long bind0(int fd, byte[] address);

  private static native long listen0(int fd, int backlog);

  private static native long connect0(int fd, byte[] address);

  private static native long accept40(int fd, byte[] address, int flags);

  private static native long recv0(int fd, long buffer, int length, int flags);

  private static native long send0(int fd, long buffer, int length, int flags);

  private static native long shutdown0(int fd, int how);

  private static native long getsockname0(int fd, byte[] address);

  private static native long getpeername0(int fd, byte[] address);

  private static native long setsockopt0(int fd, int level, int name, byte[] value);

  private static native long getsockopt0(int fd, int level, int name, byte[] value);

  private static native long outq0(int fd);
}
