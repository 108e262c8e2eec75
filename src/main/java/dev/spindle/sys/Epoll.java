package dev.spindle.sys;

import static dev.spindle.sys.Results.check;

import dev.spindle.sys.shim.Shim;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/**
 * The epoll calls and their raw event bits, as in epoll(7). Any thread may make the calls. The
 * caller closes the descriptor from {@link #create} with {@link Descriptors#close}.
 */
public final class Epoll {
  static {
    Shim.bind(Epoll.class, "epoll");
  }

  /** There is something to read or accept, or the input has ended. */
  public static final int IN = Shim.constant("EPOLLIN");

  /** There is urgent data. */
  public static final int PRI = Shim.constant("EPOLLPRI");

  /** There is room to write. */
  public static final int OUT = Shim.constant("EPOLLOUT");

  /** An error is pending. It is reported even when not asked for. */
  public static final int ERR = Shim.constant("EPOLLERR");

  /** Both directions are shut; data may still be unread. Reported even when not asked for. */
  public static final int HUP = Shim.constant("EPOLLHUP");

  /** The peer has stopped sending. */
  public static final int RDHUP = Shim.constant("EPOLLRDHUP");

  /** Edge-triggered: report changes only, so read and write until {@link Descriptors#AGAIN}. */
  public static final int ET = Shim.constant("EPOLLET");

  /** Report once, and then nothing until the next {@link #modify}. */
  public static final int ONESHOT = Shim.constant("EPOLLONESHOT");

  /** Wake one of the epolls that watch a descriptor, not all. It rules out {@link #modify}. */
  public static final int EXCLUSIVE = Shim.constant("EPOLLEXCLUSIVE");

  /** A timeout that never runs out. */
  public static final long FOREVER = Long.MAX_VALUE;

  private static final int ADD = Shim.constant("EPOLL_CTL_ADD");
  private static final int MOD = Shim.constant("EPOLL_CTL_MOD");
  private static final int DEL = Shim.constant("EPOLL_CTL_DEL");
  private static final long MILLI = 1_000_000;
  private static final long SECOND = 1000 * MILLI;

  // Old kernels lack epoll_pwait2, and sandboxes refuse it with an errno of their choosing.
  private static volatile boolean nanosRefused;

  private Epoll() {}

  /** Creates an epoll instance, close-on-exec, with epoll_create1. */
  public static int create() throws SysException {
    long result = create0(Shim.constant("EPOLL_CLOEXEC"));
    return (int) check(result, "epoll_create1", "create", "an epoll instance");
  }

  /** Starts to watch a descriptor. The token comes back with each of its events. */
  public static void add(int epoll, int fd, int events, long token) throws SysException {
    control(epoll, ADD, fd, events, token, "watch");
  }

  /** Changes the events and the token of a watched descriptor. */
  public static void modify(int epoll, int fd, int events, long token) throws SysException {
    control(epoll, MOD, fd, events, token, "change the events of");
  }

  /** Stops watching. Do this before closing: a copy of the descriptor keeps the watch alive. */
  public static void remove(int epoll, int fd) throws SysException {
    control(epoll, DEL, fd, 0, 0, "stop watching");
  }

  private static void control(int epoll, int operation, int fd, int events, long token, String verb)
      throws SysException {
    long result = control0(epoll, operation, fd, events, token);
    if (Results.TRACED) {
      String name = operation == ADD ? "ADD" : operation == MOD ? "MOD" : "DEL";
      String event = operation == DEL ? "" : ", " + Trace.event(events, token);
      Trace.call("epoll_ctl", epoll + ", EPOLL_CTL_" + name + ", " + fd + event, result);
    }
    Results.checkTraced(result, "epoll_ctl", verb, fd);
  }

  /**
   * Waits for events, and returns how many it put in {@code into}. It returns 0 when the time is up
   * or a signal interrupts it. Before Linux 5.11 the timeout is rounded up to milliseconds.
   *
   * @param timeoutNanos 0 or less not to wait, or {@link #FOREVER}
   */
  public static int await(int epoll, Events into, long timeoutNanos) throws SysException {
    long address = into.memory.target(0, into.memory.size());
    long result;
    if (timeoutNanos <= 0 || timeoutNanos == FOREVER) {
      result = waitMillis0(epoll, address, into.capacity, timeoutNanos <= 0 ? 0 : -1);
    } else {
      result = awaitTimed(epoll, address, into.capacity, timeoutNanos);
    }
    Reference.reachabilityFence(into);
    into.count = (int) Math.max(result, 0);
    if (Results.TRACED) traceWait(epoll, into, timeoutNanos, result);
    if (result != Results.INTERRUPTED) Results.checkTraced(result, "epoll_wait", "wait on", epoll);
    return into.count;
  }

  private static void traceWait(int epoll, Events ready, long nanos, long result) {
    StringBuilder events = new StringBuilder();
    for (int i = 0; i < ready.count; i++) {
      events.append(' ').append(Trace.event(ready.bits(i), ready.token(i)));
    }
    String timeout = nanos == FOREVER ? "for ever" : Math.max(nanos, 0) + " ns";
    Trace.call("epoll_wait", epoll + ", " + timeout, result, events.toString());
  }

  private static long awaitTimed(int epoll, long address, int capacity, long nanos) {
    if (!nanosRefused) {
      long result = waitNanos0(epoll, address, capacity, nanos / SECOND, nanos % SECOND);
      if (result >= 0 || result == Results.INTERRUPTED) return result;
    }
    int millis = (int) Math.min((nanos - 1) / MILLI + 1, Integer.MAX_VALUE);
    long result = waitMillis0(epoll, address, capacity, millis);
    // Had the arguments been at fault, this call would have failed as well.
    if (result >= 0 && !nanosRefused) nanosRefused = true;
    return result;
  }

  /** The array that {@link #await} fills, read in place. One thread at a time; nothing to close. */
  public static final class Events {
    private static final int SIZE = Shim.constant("sizeof epoll_event");
    private static final int BITS = Shim.constant("epoll_event.events");
    private static final int TOKEN = Shim.constant("epoll_event.data");

    private final Memory memory;
    private final ByteBuffer entries;
    private final int capacity;
    private int count;

    /** Makes room for this many events a wait. epoll reports any others in later waits. */
    public Events(int capacity) {
      this.capacity = capacity;
      memory = Memory.allocate(Math.multiplyExact(capacity, SIZE));
      entries = memory.buffer().order(ByteOrder.nativeOrder());
    }

    /** Returns the event bits of an entry of the last wait. */
    public int bits(int index) {
      return entries.getInt(Objects.checkIndex(index, count) * SIZE + BITS);
    }

    /** Returns the token of an entry of the last wait. */
    public long token(int index) {
      return entries.getLong(Objects.checkIndex(index, count) * SIZE + TOKEN);
    }
  }

  private static native long create0(int flags);

  private static native long control0(int epoll, int operation, int fd, int events, long token);

  private static native long waitMillis0(int epoll, long events, int capacity, int millis);

  private static native long waitNanos0(
      int epoll, long events, int capacity, long seconds, long nanos);
}
