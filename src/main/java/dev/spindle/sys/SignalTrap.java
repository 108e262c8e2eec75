package dev.spindle.sys;

import dev.spindle.sys.shim.Shim;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;

/**
 * Turns a signal into an event on a descriptor. While any trap for a signal is open, each of them
 * sees it and the handler from before does not; closing the last puts that handler back. Any thread
 * may use a trap, and whoever opens it closes it.
 *
 * <p>A signalfd cannot do this in a JVM, because every thread would have to block the signal.
 */
public final class SignalTrap implements AutoCloseable {
  static {
    Shim.bind(SignalTrap.class, "signal");
  }

  private static final Map<Signal, Shared> SET = new EnumMap<>(Signal.class);

  /** The eventfd that the handler writes, and how many traps have a duplicate of it. */
  private record Shared(int eventfd, int traps) {}

  private final Signal signal;
  private final int number;
  private final int fd;
  private long seen;
  private volatile boolean closed;

  private SignalTrap(Signal signal, int fd) {
    this.signal = signal;
    this.number = signal.number();
    this.fd = fd;
    seen = count0(number);
  }

  /** Starts to catch a signal, even one that the process was started to ignore. */
  public static SignalTrap open(Signal signal) throws IOException {
    synchronized (SET) {
      Shared shared = SET.get(signal);
      int eventfd = shared == null ? Descriptors.eventfd() : shared.eventfd;
      SignalTrap trap = null;
      try {
        trap = new SignalTrap(signal, Descriptors.duplicate(eventfd));
        if (shared == null) set(signal, eventfd);
      } catch (IOException e) {
        if (trap != null) Descriptors.close(trap.fd);
        if (shared == null) Descriptors.close(eventfd);
        throw e;
      }
      SET.put(signal, new Shared(eventfd, shared == null ? 1 : shared.traps + 1));
      return trap;
    }
  }

  @SuppressWarnings("LockOnNonEnclosingClassLiteral")
  private static void set(Signal signal, int eventfd) throws IOException {
    long result;
    // Every copy of this class in the JVM sets the same handlers, so they need a lock in common.
    synchronized (System.class) {
      result = set0(signal.number(), eventfd);
    }
    if (-result == Shim.constant("EBUSY")) {
      throw new IOException(
          "cannot catch SIG" + signal + ": a copy of Spindle in another class loader has it");
    }
    Results.check(result, "sigaction", "catch", "SIG" + signal);
  }

  /** Returns a descriptor to watch with {@code Epoll.IN | Epoll.ET}. Do not read or close it. */
  public int descriptor() {
    if (closed) throw new IllegalStateException("the trap for SIG" + signal + " is closed");
    return fd;
  }

  /** Returns whether the signal has come since this was last asked, or since the trap opened. */
  public synchronized boolean take() {
    long before = seen;
    seen = count0(number);
    return seen != before;
  }

  /** Stops catching the signal. May be repeated. */
  @Override
  public void close() {
    synchronized (SET) {
      Shared shared = SET.get(signal);
      if (closed || shared == null) return;
      closed = true;
      Descriptors.close(fd);
      if (shared.traps > 1) {
        SET.put(signal, new Shared(shared.eventfd, shared.traps - 1));
      } else {
        SET.remove(signal);
        clear0(number);
        Descriptors.close(shared.eventfd);
      }
    }
  }

  private static native long set0(int signal, int eventfd);

  private static native void clear0(int signal);

  private static native long count0(int signal);
}
