package dev.spindle.loop;

import dev.spindle.sys.shim.Text;
import java.lang.System.Logger.Level;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import org.jspecify.annotations.Nullable;

/**
 * The default {@link Reporter}: warnings to the system logger, at a bounded rate, so that peers
 * cannot flood the log. The logger is slow to start, so it is not touched until it is needed.
 */
final class LogReporter implements Reporter {
  private static final int PER_SECOND = 20;

  private long windowStart = System.nanoTime();
  private long inWindow;

  @Override
  public void report(String problem, @Nullable Throwable cause) {
    long now = System.nanoTime();
    if (now - windowStart >= 1_000_000_000) {
      long dropped = inWindow - PER_SECOND;
      windowStart = now;
      inWindow = 0;
      if (dropped > 0) logger().log(Level.WARNING, dropped + " reports were left out of the log");
    }
    // A problem may quote a peer, who must not be able to start a log line.
    if (++inWindow <= PER_SECOND) {
      logger().log(Level.WARNING, Text.flat(problem), cause);
    }
  }

  private static System.Logger logger() {
    return System.getLogger("dev.spindle");
  }

  /** The JDK's logger opens its configuration, the time zones and locale data on first use. */
  static void preload() {
    logger()
        .log(
            Level.TRACE,
            String.format("ready at %1$tb %1$Tp", ZonedDateTime.now(ZoneId.systemDefault())));
  }

  static void lastResort(String problem, @Nullable Throwable cause, Throwable reporterFailure) {
    try {
      System.err.println(Text.flat("spindle: " + problem + (cause == null ? "" : ": " + cause)));
      System.err.println("spindle: the reporter failed too: " + reporterFailure);
    } catch (Throwable _) {
      // Out of memory, most likely. The loop must go on, and there is nowhere left to say so.
    }
  }
}
