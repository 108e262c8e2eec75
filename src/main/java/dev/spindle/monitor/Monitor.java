package dev.spindle.monitor;

import dev.spindle.loop.Loop;
import dev.spindle.loop.hook.Nanos;
import dev.spindle.loop.pulse.Pulse;
import dev.spindle.loop.pulse.Tally;
import dev.spindle.net.CloseReason;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * A view of one loop. Any thread may use it, and no method waits for the loop, so all of them work
 * while it is blocked. There is nothing to close; after the loop closes, its totals stay readable.
 */
public final class Monitor {
  private final Pulse pulse;

  private Monitor(Pulse pulse) {
    this.pulse = pulse;
  }

  /**
   * Returns a view of a loop. The settings are the loop's, so all its views share them.
   *
   * @throws IllegalStateException if the loop is closed
   */
  public static Monitor of(Loop loop) {
    return new Monitor(Pulse.of(loop));
  }

  /** Sets how long one callback or fiber may hold the loop: a second at first. Zero is for ever. */
  public Monitor stallAfter(Duration threshold) {
    if (threshold.isNegative()) {
      throw new IllegalArgumentException("the threshold must not be negative: " + threshold);
    }
    pulse.setThreshold(Nanos.of(threshold));
    return this;
  }

  /**
   * Sends stalls here instead of to the {@link System.Logger} named {@code dev.spindle}. The
   * listener runs on the watchdog's thread, and no loop is watched until it returns.
   */
  public Monitor onStall(Consumer<Stall> listener) {
    Objects.requireNonNull(listener);
    pulse.listener =
        (loop, nanos, culprit, stack) ->
            listener.accept(new Stall(loop, Duration.ofNanos(nanos), culprit, List.of(stack)));
    return this;
  }

  /**
   * Sets whether what is registered from now on remembers where, and adds that to what it throws as
   * a suppressed exception. It costs a stack trace for each task, timer, handler and fiber.
   */
  public Monitor origins(boolean on) {
    pulse.origins = on;
    return this;
  }

  /**
   * Registers a {@link LoopMXBean} as {@code dev.spindle:type=Loop,name=NAME} until the loop
   * closes. This starts JMX, which is slow, and needs the module {@code java.management}.
   *
   * @throws IllegalArgumentException if the name is taken
   */
  public Monitor registerMXBean(String name) {
    if (ModuleLayer.boot().findModule("java.management").isEmpty()) {
      throw new UnsupportedOperationException(
          "cannot register an MXBean without JMX; add the module java.management to the runtime");
    }
    pulse.onClose(Bean.register(this, name));
    return this;
  }

  /** Returns the figures as they are now. It takes a look at each connection. */
  public Counters counters() {
    Tally tally = pulse.tally;
    Map<CloseReason, Long> failed = new EnumMap<>(CloseReason.class);
    for (CloseReason reason : CloseReason.values()) {
      @SuppressWarnings("EnumOrdinal") // Never stored.
      int counter = Tally.FAILED_CLOSES + reason.ordinal();
      failed.put(reason, tally.get(counter));
    }
    Tally.Load load = pulse.load();
    return new Counters(
        load.utilisation(),
        load.busyNanos(),
        load.lagNanos(),
        pulse.stalls(),
        tally.get(Tally.OPEN),
        tally.get(Tally.OPENED),
        tally.get(Tally.BYTES_IN),
        tally.get(Tally.BYTES_OUT),
        pulse.queuedBytes(),
        tally.get(Tally.ACCEPT_PAUSES),
        tally.get(Tally.CLEAN_CLOSES),
        Collections.unmodifiableMap(failed));
  }

  /**
   * Describes what the loop is running, and its connections, timers and fibers, in a bounded number
   * of lines for people to read. It is exact on the loop, or while that is idle or blocked;
   * otherwise what is changing may be missed.
   */
  public String dump() {
    return pulse.dump();
  }
}
