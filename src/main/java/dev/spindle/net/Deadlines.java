package dev.spindle.net;

import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import dev.spindle.loop.hook.Nanos;
import org.jspecify.annotations.Nullable;

/**
 * A connection's idle, stall and linger timeouts, on one timer. It exists only while one of them
 * applies. Traffic only notes the time, and the timer works out the rest when it fires.
 */
final class Deadlines implements Runnable {
  /**
   * A slow reader can empty the kernel's megabytes for minutes before EPOLLOUT comes, so the
   * kernel's queue is looked at this many times in each timeout.
   */
  private static final int LOOKS = 4;

  private static final long FIRST_POLL_NANOS = 1_000_000;

  private final Connection connection;
  private final Loop loop;
  private @Nullable Timer timer;
  private long wakeAt = Long.MAX_VALUE;
  private long lastInput;
  private long lastOutput;
  private long lastUnsent;

  Deadlines(Connection connection) {
    this.connection = connection;
    loop = connection.hub.loop;
    lastInput = lastOutput = loop.now();
  }

  void inputMoved() {
    if (connection.options.idleNanos != Long.MAX_VALUE) lastInput = loop.now();
  }

  void outputMoved() {
    lastOutput = loop.now();
  }

  long sinceOutput() {
    return loop.now() - lastOutput;
  }

  /** Makes sure that the timer fires in time for whichever timeouts apply now. */
  void arm() {
    Options options = connection.options;
    long shortest = options.idleNanos;
    boolean waiting = true;
    if (connection.lifecycle.isLingering()) {
      shortest = Math.min(shortest, Math.min(options.lingerNanos, options.stallNanos));
    } else if (connection.outbound.isBlocked()) {
      shortest = Math.min(shortest, options.stallNanos);
    } else {
      waiting = false;
    }
    // A wait with no timeout still needs its clock, to poll by and to lay blame by.
    if (shortest != Long.MAX_VALUE) wakeIn(shortest / LOOKS + 1);
    else if (!waiting && wakeAt == Long.MAX_VALUE) connection.lifecycle.forgetDeadlines();
  }

  /** Settles the connection again shortly, and less often the longer that nothing moves. */
  void pollSoon() {
    wakeIn(Math.max(FIRST_POLL_NANOS, sinceOutput() / LOOKS));
  }

  private void wakeIn(long nanos) {
    long time = Nanos.plus(loop.now(), nanos);
    if (time >= wakeAt) return;
    wakeAt = time;
    if (timer == null) timer = loop.after(Options.NEVER, this);
    timer.resetAt(time);
  }

  @Override
  public void run() {
    if (connection.lifecycle.isClosed()) return;
    // Judged as of when it was due: the peer is not to blame for the time that callbacks took.
    long now = wakeAt;
    wakeAt = Long.MAX_VALUE;
    Lifecycle lifecycle = connection.lifecycle;
    Options options = connection.options;
    long unsent = connection.transport.unsent();
    if (unsent != lastUnsent) outputMoved();
    lastUnsent = unsent;
    boolean owes = connection.outbound.isBlocked() || (unsent > 0 && lifecycle.isLingering());
    boolean waitsOnUs = !owes && (connection.inbound.isSuspended() || lifecycle.isClosing());
    if (owes && now - lastOutput >= options.stallNanos) {
      lifecycle.abort(
          CloseReason.STALLED, "the peer took no output for " + text(options.stallNanos));
    } else if (!owes && lifecycle.isLingering() && now - lastOutput >= options.lingerNanos) {
      lifecycle.lingerExpired();
    } else if (!waitsOnUs && now - Math.max(lastInput, lastOutput) >= options.idleNanos) {
      lifecycle.idleExpired(owes || unsent > 0, "no bytes moved for " + text(options.idleNanos));
    }
    if (lifecycle.isClosed()) return;
    arm();
    if (lifecycle.isClosing()) lifecycle.schedule();
  }

  static String text(long nanos) {
    return nanos % 1_000_000_000 == 0 ? nanos / 1_000_000_000 + " s" : nanos / 1e6 + " ms";
  }

  void cancel() {
    if (timer != null) timer.cancel();
  }
}
