package dev.spindle.loop.pulse;

import dev.spindle.loop.Loop;
import dev.spindle.sys.shim.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Watches one loop for a callback that does not return. One daemon thread serves them all: it lives
 * while a loop is open, and sleeps with no timeout while they are all idle.
 *
 * <p>It counts only time that it has itself seen pass, a look at a time. A pause of the whole
 * process, by SIGSTOP or the collector, makes it late as well, and so is held against nobody.
 */
final class Watchdog {
  private static final long DEFAULT_THRESHOLD_NANOS = 1_000_000_000;
  private static final long MIN_REST_NANOS = 1_000_000;
  private static final long MAX_REST_NANOS = 250_000_000;
  private static final int LOOKS_PER_THRESHOLD = 4;

  /** A look that is later than this follows a pause of the process. */
  private static final long LATE_NANOS = 100_000_000;

  /** For this long, classes are still loading and code is still interpreted. */
  private static final long WARM_UP_NANOS = 10_000_000_000L;

  private static final long STARTED_AT = System.nanoTime();

  /** Replaced, never changed. */
  private static volatile List<Watchdog> all = List.of();

  private static volatile @Nullable Thread thread;
  static volatile boolean dozing;

  private final Pulse pulse;
  private long beats;
  private long blockedNanos;
  private boolean reported;
  private StackTraceElement @Nullable [] lastStack;
  private long stillNanos;

  private Watchdog(Pulse pulse) {
    this.pulse = pulse;
  }

  static synchronized void add(Pulse pulse) {
    if (thread == null) {
      Thread starting = new Thread(null, new Rounds(), "spindle-watchdog", 0, false);
      starting.setDaemon(true);
      starting.setContextClassLoader(Watchdog.class.getClassLoader());
      starting.start();
      thread = starting;
    }
    List<Watchdog> more = new ArrayList<>(all);
    more.add(new Watchdog(pulse));
    all = more;
  }

  static synchronized void remove(Pulse pulse) {
    List<Watchdog> rest = new ArrayList<>();
    for (Watchdog each : all) {
      if (each.pulse != pulse) rest.add(each);
    }
    all = rest;
    if (rest.isEmpty()) rouse();
  }

  static @Nullable Pulse find(Loop loop) {
    for (Watchdog each : all) {
      if (each.pulse.loop == loop) return each.pulse;
    }
    return null;
  }

  static @Nullable Pulse current() {
    for (Watchdog each : all) {
      if (each.pulse.loop.isCurrent()) return each.pulse;
    }
    return null;
  }

  static void rouse() {
    dozing = false;
    LockSupport.unpark(thread);
  }

  private static synchronized boolean isNeeded() {
    if (all.isEmpty()) thread = null;
    return thread != null;
  }

  /** The thread's work. A class, because a lambda would be linked during start-up. */
  private static final class Rounds implements Runnable {
    @Override
    public void run() {
      for (long seenNanos = 0; isNeeded(); ) {
        try {
          seenNanos = rest(lookAtAll(seenNanos));
        } catch (Throwable t) {
          // Out of memory, most likely, which may pass.
          seenNanos = 0;
          LockSupport.parkNanos(MAX_REST_NANOS);
        }
      }
    }

    /** Returns how soon to look again, or 0 if no loop has stirred. */
    private static long lookAtAll(long seenNanos) {
      long soonest = 0;
      for (Watchdog each : all) {
        long rest = each.look(seenNanos);
        if (rest > 0 && (soonest == 0 || rest < soonest)) soonest = rest;
      }
      return soonest;
    }

    /** Sleeps, and returns how much of the time counts. */
    private static long rest(long nanos) {
      // An interrupt that was left set would end every park at once.
      Thread.interrupted();
      if (nanos == 0) {
        dozing = true;
        if (lookAtAll(0) == 0 && !all.isEmpty()) LockSupport.park();
        dozing = false;
        return 0;
      }
      long start = System.nanoTime();
      if (!all.isEmpty()) LockSupport.parkNanos(nanos);
      long took = System.nanoTime() - start;
      return took > nanos + LATE_NANOS ? 0 : Math.min(took, nanos);
    }
  }

  /** Returns how soon to look again, or 0 if the loop is idle. */
  private long look(long seenNanos) {
    long setting = pulse.thresholdNanos;
    boolean byDefault = setting == Pulse.DEFAULT_THRESHOLD;
    long threshold = byDefault ? DEFAULT_THRESHOLD_NANOS : setting;
    if (threshold == 0) return 0;
    long latest = pulse.tally.beats();
    if (latest != beats) {
      beats = latest;
      blockedNanos = 0;
      reported = false;
      lastStack = null;
    } else if (!pulse.tally.isInTurn()) {
      return 0;
    } else if (!reported) {
      blockedNanos += seenNanos;
      boolean warmingUp = byDefault && System.nanoTime() - STARTED_AT < WARM_UP_NANOS;
      if ((warmingUp ? timeInOnePlace(seenNanos) : blockedNanos) >= threshold) report();
    }
    return Math.clamp(threshold / LOOKS_PER_THRESHOLD, MIN_REST_NANOS, MAX_REST_NANOS);
  }

  /** Tells code that is stuck from code that is cold, whose stack keeps changing. */
  private long timeInOnePlace(long seenNanos) {
    StackTraceElement[] stack = Pulse.stackOf(pulse.suspect());
    if (lastStack == null) stillNanos = seenNanos;
    else stillNanos = Arrays.equals(stack, lastStack) ? stillNanos + seenNanos : 0;
    lastStack = stack;
    return stillNanos;
  }

  private void report() {
    Part.Suspect suspect = pulse.suspect();
    StackTraceElement[] stack = Pulse.stackOf(suspect);
    // If the loop has moved on, the stack is that of something innocent.
    if (pulse.tally.beats() != beats || !pulse.tally.isInTurn()) return;
    reported = true;
    pulse.stalled(blockedNanos, Text.flat(suspect.name()), stack);
  }
}
