package dev.spindle.loop.pulse;

import dev.spindle.sys.shim.Text;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/**
 * Writes the JFR events. Any thread. Loading an event's class starts much of JFR, so callers ask
 * {@link Pulse#isRecorded} first.
 */
public final class Flight {
  private Flight() {}

  @Name("dev.spindle.Stall")
  @Label("Loop Stall")
  @Category("Spindle")
  @StackTrace(false) // It would be the watchdog's.
  static final class StallEvent extends Event {
    @Label("Loop")
    String loop = "";

    @Label("Blocked For")
    @Timespan
    long blocked;

    @Label("Culprit")
    String culprit = "";

    @Label("Stack")
    String stack = "";
  }

  @Name("dev.spindle.ForcedClose")
  @Label("Forced Close")
  @Category("Spindle")
  static final class CloseEvent extends Event {
    @Label("Reason")
    String reason = "";

    @Label("Peer")
    String peer = "";

    @Label("Message")
    String message = "";
  }

  static void stall(String loop, long nanos, String culprit, StackTraceElement[] frames) {
    Lines stack = new Lines();
    stack.stack(0, frames);
    StallEvent event = new StallEvent();
    event.loop = loop;
    event.blocked = nanos;
    event.culprit = culprit;
    event.stack = stack.toString();
    event.commit();
  }

  /** Records that this side ended a connection. */
  public static void forcedClose(String reason, String peer, String message) {
    CloseEvent event = new CloseEvent();
    if (!event.isEnabled()) return;
    event.reason = reason;
    event.peer = Text.flat(peer);
    event.message = Text.flat(message);
    event.commit();
  }
}
