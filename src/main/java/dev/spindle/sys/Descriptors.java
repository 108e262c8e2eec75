package dev.spindle.sys;

import static dev.spindle.sys.Results.INTERRUPTED;
import static dev.spindle.sys.Results.check;
import static dev.spindle.sys.Results.count;

import dev.spindle.sys.shim.Shim;
import java.lang.ref.Reference;

/**
 * System calls on any kind of descriptor. Any thread may make them. The caller owns each descriptor
 * that it gets and must {@link #close} it; all are created close-on-exec. A call that a signal
 * interrupts is made again.
 */
public final class Descriptors {
  static {
    Shim.bind(Descriptors.class, "descriptor");
  }

  /** Stands in place of a count when a non-blocking descriptor is not ready (EAGAIN). */
  public static final int AGAIN = -1;

  static final int NONBLOCK = Shim.constant("O_NONBLOCK");
  static final int CLOEXEC = Shim.constant("O_CLOEXEC");
  private static final int GETFL = Shim.constant("F_GETFL");

  /**
   * Two descriptors that were made together. Whoever asked for them closes both.
   *
   * @param first for a pipe, the end to read
   * @param second for a pipe, the end to write
   */
  public record Pair(int first, int second) {
    static Pair made(long both, String call, String what) throws SysException {
      Pair pair = new Pair((int) (both >>> 32), (int) both);
      if (Results.TRACED) Trace.call(call, both < 0 ? what : pair, Math.min(both, 0));
      Results.checkTraced(both, call, "create", what);
      return pair;
    }
  }

  private Descriptors() {}

  /**
   * Closes a descriptor. Linux frees the number even when close(2) reports an error, so the only
   * failure is a number that was not open.
   *
   * @throws IllegalArgumentException if it was not open
   */
  public static void close(int fd) {
    long result = close0(fd);
    if (Results.TRACED) Trace.call("close", fd, result);
    if (result < 0 && -result == Errno.EBADF.number()) {
      SysException cause = new SysException("close descriptor " + fd, "close", (int) -result);
      throw new IllegalArgumentException(cause.getMessage(), cause);
    }
  }

  /** Reads into a range. Returns the count, 0 at the end of input, or {@link #AGAIN}. */
  public static int read(int fd, Memory into, int offset, int length) throws SysException {
    long result;
    do {
      result = read0(fd, into.target(offset, length), length);
    } while (result == INTERRUPTED);
    Reference.reachabilityFence(into);
    return count(result, "read", "read from", fd);
  }

  /** Writes from a range. Returns the count, which may be short, or {@link #AGAIN}. */
  public static int write(int fd, Memory from, int offset, int length) throws SysException {
    long result;
    do {
      result = write0(fd, from.source(offset, length), length);
    } while (result == INTERRUPTED);
    Reference.reachabilityFence(from);
    return count(result, "write", "write to", fd);
  }

  /** Sets or clears O_NONBLOCK with fcntl, and keeps the other flags. */
  public static void setNonBlocking(int fd, boolean on) throws SysException {
    int flags = flags(fd);
    int wanted = on ? flags | NONBLOCK : flags & ~NONBLOCK;
    check(fcntl0(fd, Shim.constant("F_SETFL"), wanted), "fcntl", "set the flags of", fd);
  }

  /** Returns whether O_NONBLOCK is set. */
  static boolean isNonBlocking(int fd) throws SysException {
    return (flags(fd) & NONBLOCK) != 0;
  }

  private static int flags(int fd) throws SysException {
    return (int) check(fcntl0(fd, GETFL, 0), "fcntl", "get the flags of", fd);
  }

  /** Sets close-on-exec on a descriptor that was inherited without it. */
  public static void setCloseOnExec(int fd) throws SysException {
    long result = fcntl0(fd, Shim.constant("F_SETFD"), Shim.constant("FD_CLOEXEC"));
    check(result, "fcntl", "set close-on-exec on", fd);
  }

  /** Returns a second descriptor for the same open file. */
  public static int duplicate(int fd) throws SysException {
    return (int) check(fcntl0(fd, Shim.constant("F_DUPFD_CLOEXEC"), 0), "fcntl", "duplicate", fd);
  }

  /** Creates a non-blocking eventfd that holds zero. Reading its eight bytes clears it. */
  public static int eventfd() throws SysException {
    int flags = Shim.constant("EFD_NONBLOCK") | Shim.constant("EFD_CLOEXEC");
    return (int) check(eventfd0(flags), "eventfd", "create", "an eventfd");
  }

  /** Adds one to an eventfd, which makes it readable. A full counter is left as it is. */
  public static void increment(int eventfd) throws SysException {
    long result;
    do {
      result = increment0(eventfd);
    } while (result == INTERRUPTED);
    count(result, "write", "increment", eventfd);
  }

  /** Creates a non-blocking pipe. */
  public static Pair pipe() throws SysException {
    return Pair.made(pipe20(NONBLOCK | CLOEXEC), "pipe2", "a pipe");
  }

  /** Asks for a pipe to hold this many bytes, and returns what it holds now. */
  public static int resizePipe(int fd, int bytes) throws SysException {
    return (int) check(fcntl0(fd, Shim.constant("F_SETPIPE_SZ"), bytes), "fcntl", "resize", fd);
  }

  /**
   * Moves bytes inside the kernel; one of the two must be a pipe. Returns the count, 0 at the end
   * of input, or {@link #AGAIN}, which may be on account of either side.
   */
  public static int splice(int from, int to, int length) throws SysException {
    long result;
    do {
      result = splice0(from, to, length);
    } while (result == INTERRUPTED);
    return count(result, "splice", "move bytes from", from);
  }

  /** Returns how many descriptors this process may hold (RLIMIT_NOFILE). */
  public static int limit() throws SysException {
    return (int) check(limit0(), "getrlimit", "read", "the descriptor limit");
  }

  private static native long close0(int fd);

  private static native long read0(int fd, long buffer, int length);

  private static native long write0(int fd, long buffer, int length);

  private static native long fcntl0(int fd, int command, int argument);

  private static native long eventfd0(int flags);

  private static native long increment0(int fd);

  private static native long pipe20(int flags);

  private static native long splice0(int from, int to, int length);

  private static native long limit0();
}
