package dev.spindle.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.sys.shim.Shim;
import dev.spindle.sys.shim.Text;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.StringJoiner;

/**
 * Prints system calls and their results on standard error. Callers first test {@link
 * Results#TRACED}, a constant, so the compiler drops all of this when it is off. Any thread.
 */
final class Trace {
  // Not System.err: a fiber's scheduler makes system calls, and may take no lock.
  private static final FileOutputStream OUT = new FileOutputStream(FileDescriptor.err);

  private static final long STARTED_AT = System.nanoTime();
  private static final String[] EVENTS = {
    "EPOLLIN",
    "EPOLLPRI",
    "EPOLLOUT",
    "EPOLLERR",
    "EPOLLHUP",
    "EPOLLRDHUP",
    "EPOLLEXCLUSIVE",
    "EPOLLONESHOT",
    "EPOLLET"
  };

  private Trace() {}

  static void call(String call, Object arguments, long result) {
    call(call, arguments, result, "");
  }

  static void call(String call, Object arguments, long result, String detail) {
    long micros = (System.nanoTime() - STARTED_AT) / 1000;
    String time =
        micros / 1_000_000 + "." + Long.toString(1_000_000 + micros % 1_000_000).substring(1);
    String thread = Thread.currentThread().getName();
    String text = call + "(" + arguments + ") = " + outcome(result) + detail;
    String line = Text.flat("spindle " + time + " [" + thread + "] " + text) + "\n";
    try {
      OUT.write(line.getBytes(UTF_8));
    } catch (IOException _) {
      // Standard error is gone, and the call that was traced has not failed for that.
    }
  }

  private static String outcome(long result) {
    if (result >= 0) return Long.toString(result);
    Errno errno = Errno.of((int) -result);
    return (errno == Errno.OTHER ? "errno " + -result : errno) + " (" + errno.description() + ")";
  }

  /** A loop's token is a generation and a descriptor, so it is shown in halves. */
  static String event(int bits, long token) {
    StringJoiner names = new StringJoiner("|");
    int rest = bits;
    for (String name : EVENTS) {
      int bit = Shim.constant(name);
      if ((rest & bit) != 0) names.add(name);
      rest &= ~bit;
    }
    if (rest != 0 || bits == 0) names.add("0x" + Integer.toHexString(rest));
    return "{" + names + ", " + (int) (token >>> 32) + ":" + (int) token + "}";
  }
}
