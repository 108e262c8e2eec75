package dev.spindle.loop.pulse;

import dev.spindle.loop.Loop;
import dev.spindle.sys.shim.Text;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/**
 * What can be seen of a loop from outside. The loop opens and closes it, and marks its turns; any
 * thread may use the rest.
 */
public final class Pulse {
  static final long DEFAULT_THRESHOLD = -1;
  private static final String THRESHOLD_PROPERTY = "spindle.stallMillis";

  /** Hears of a stall, on the watchdog's thread. */
  @FunctionalInterface
  public interface Listener {
    /** Takes the loop's name, the time so far, what is to blame, and its stack. */
    void stalled(String loop, long nanos, String culprit, StackTraceElement[] stack);
  }

  /** The loop's counters. */
  public final Tally tally = new Tally();

  /** Whether callbacks remember where they were registered. */
  public volatile boolean origins = Boolean.getBoolean("spindle.origins");

  /** Null for the log. */
  public volatile @Nullable Listener listener;

  final Loop loop;
  volatile long thresholdNanos = configuredThreshold();

  private final Thread owner = Thread.currentThread();
  private final long openedAt = System.nanoTime();
  private volatile List<Part> parts = List.of();
  private final List<Runnable> onClose = new ArrayList<>();
  private final AtomicLong stalls = new AtomicLong();
  private boolean closed;

  /** Makes the pulse of a loop that is opening on this thread. */
  public Pulse(Loop loop) {
    this.loop = loop;
  }

  private static long configuredThreshold() {
    String millis = System.getProperty(THRESHOLD_PROPERTY);
    if (millis == null) return DEFAULT_THRESHOLD;
    if (millis.matches("\\d{1,9}")) return Long.parseLong(millis) * 1_000_000;
    throw new IllegalArgumentException(
        "-D" + THRESHOLD_PROPERTY + " takes milliseconds, or 0 for never, not '" + millis + "'");
  }

  /** Returns the pulse of an open loop. */
  public static Pulse of(Loop loop) {
    Pulse pulse = Watchdog.find(loop);
    if (pulse == null) throw new IllegalStateException("the loop is closed");
    return pulse;
  }

  /** Returns the pulse of a loop that the calling thread may use. This searches the loops. */
  public static @Nullable Pulse current() {
    return Watchdog.current();
  }

  /** Returns whether the loop stands still while the calling thread waits. A fiber's does not. */
  public boolean isHeldByCaller() {
    Thread caller = Thread.currentThread();
    return caller == owner || parts.stream().anyMatch(part -> part.callbackThread() == caller);
  }

  /** Returns the part of a class, if the loop has one. */
  public <T> @Nullable T part(Class<T> type) {
    return parts.stream().filter(type::isInstance).map(type::cast).findAny().orElse(null);
  }

  /** Returns the caller's stack if a loop is open and keeps origins. This searches the loops. */
  public static @Nullable Origin origin(Loop loop, String kind) {
    Pulse pulse = Watchdog.find(loop);
    return pulse == null ? null : pulse.origin(kind);
  }

  /** Returns the caller's stack if origins are on. */
  public @Nullable Origin origin(String kind) {
    return origins ? new Origin(kind) : null;
  }

  /** Returns whether JFR is in this runtime and has been started, without starting it. */
  public static boolean isRecorded() {
    return ModuleLayer.boot().findModule("jdk.jfr").isPresent() && FlightRecorder.isInitialized();
  }

  /** Puts the loop under the watchdog. */
  public void open() {
    Watchdog.add(this);
  }

  /** Adds a part to dumps and to the search for a culprit. */
  public synchronized void add(Part part) {
    List<Part> more = new ArrayList<>(parts);
    more.add(part);
    parts = more;
  }

  /** Marks the end of a wait, and returns {@link System#nanoTime}. */
  public long beginTurn() {
    long time = System.nanoTime();
    tally.beginTurn(time - openedAt);
    // The watchdog says that it dozes and then looks once more, so one side always sees the other.
    VarHandle.fullFence();
    if (Watchdog.dozing && thresholdNanos != 0) Watchdog.rouse();
    return time;
  }

  /** Marks the end of the work of a turn. */
  public void endTurn() {
    tally.endTurn(System.nanoTime() - openedAt);
  }

  /** Sets how long a callback may take; 0 is for ever. */
  public void setThreshold(long nanos) {
    thresholdNanos = nanos;
    Watchdog.rouse();
  }

  /** Returns the name of the loop's thread, as one line. */
  public String name() {
    return Text.flat(owner.getName());
  }

  /** Returns how many stalls have been reported. */
  public long stalls() {
    return stalls.get();
  }

  /** Returns how hard the loop is working. */
  public Tally.Load load() {
    return tally.load(System.nanoTime() - openedAt);
  }

  /** Returns how much output waits. This visits each connection. */
  public long queuedBytes() {
    long bytes = 0;
    for (Part part : parts) bytes += part.queuedBytes();
    return bytes;
  }

  /** Returns what the loop is running. */
  Part.Suspect suspect() {
    Thread callbacks = owner;
    for (Part part : parts) {
      Thread moved = part.callbackThread();
      if (moved != null) callbacks = moved;
    }
    Part.Suspect found = new Part.Suspect("a callback", callbacks);
    for (Part part : parts) {
      Part.Suspect suspect = part.suspect(callbacks);
      if (suspect == null) continue;
      // A fiber can hold the loop in the middle of a callback, which is then not to blame.
      if (suspect.thread() != callbacks) return suspect;
      found = suspect;
    }
    return found;
  }

  static StackTraceElement[] stackOf(Part.Suspect suspect) {
    Thread thread = suspect.thread();
    return thread == null ? new StackTraceElement[0] : thread.getStackTrace();
  }

  /** Returns the sentence that reports a stall. */
  public static String describeStall(String loop, long nanos, String culprit) {
    return "the loop of thread '"
        + loop
        + "' has been blocked for "
        + nanos / 1_000_000
        + " ms by "
        + culprit
        + "; move blocking work to offload";
  }

  void stalled(long nanos, String culprit, StackTraceElement[] stack) {
    stalls.incrementAndGet();
    String problem = describeStall(name(), nanos, culprit);
    Throwable where = new Throwable("it is blocked here");
    where.setStackTrace(stack);
    try {
      if (isRecorded()) Flight.stall(name(), nanos, culprit, stack);
      Listener heard = listener;
      if (heard != null) heard.stalled(name(), nanos, culprit, stack);
      else System.getLogger("dev.spindle").log(System.Logger.Level.WARNING, problem, where);
    } catch (Throwable t) {
      where.addSuppressed(t);
      System.err.println("spindle: " + problem);
      where.printStackTrace(System.err);
    }
  }

  /** Describes the loop and its parts. */
  public String dump() {
    Lines out = new Lines();
    String heading = "loop '" + name() + "': ";
    if (tally.isInTurn()) {
      Part.Suspect suspect = suspect();
      out.add(0, heading + "running " + suspect.name());
      out.stack(2, stackOf(suspect));
    } else {
      out.add(0, heading + (isClosed() ? "closed" : "idle"));
    }
    for (Part part : parts) part.dump(out);
    return out.toString();
  }

  private synchronized boolean isClosed() {
    return closed;
  }

  /** Runs an action when the loop has closed, which may be now. */
  public void onClose(Runnable action) {
    synchronized (this) {
      if (!closed) {
        onClose.add(action);
        return;
      }
    }
    action.run();
  }

  /** Takes the loop from the watchdog. The counters can still be read. */
  public void close() {
    endTurn();
    Watchdog.remove(this);
    synchronized (this) {
      closed = true;
      parts = List.of();
    }
    for (Runnable action : onClose) action.run();
  }
}
