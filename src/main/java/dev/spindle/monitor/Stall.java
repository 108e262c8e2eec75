package dev.spindle.monitor;

import dev.spindle.loop.pulse.Pulse;
import java.time.Duration;
import java.util.List;

/**
 * A callback or fiber that has held its loop past the threshold, and still held it when this was
 * made. Any thread may keep it.
 *
 * @param loop the name of the loop's thread
 * @param blocked how long it had held the loop, at least
 * @param culprit such as "a callback of the connection with 10.0.0.7:51234" or "fiber 31"
 * @param stack where it was
 */
public record Stall(String loop, Duration blocked, String culprit, List<StackTraceElement> stack) {
  /** Returns one line, without the stack. */
  @Override
  public String toString() {
    return Pulse.describeStall(loop, blocked.toNanos(), culprit);
  }
}
