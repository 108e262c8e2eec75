package dev.spindle.loop.pulse;

import dev.spindle.sys.shim.Text;

/** The text of a dump, in which nothing that is quoted can start a line. One thread at a time. */
public final class Lines {
  private static final int MAX_CHARS = 400;

  private final StringBuilder text = new StringBuilder();

  /** Adds one line, cut short if it is long. */
  public void add(int depth, String line) {
    String bounded = line.length() > MAX_CHARS ? line.substring(0, MAX_CHARS) + "..." : line;
    text.append("  ".repeat(depth)).append(Text.flat(bounded)).append('\n');
  }

  /** Says how many of a list were left out, if any were. */
  public void more(int depth, int count) {
    if (count > 0) add(depth, "and " + count + " more");
  }

  /** Adds the top of a stack. */
  public void stack(int depth, StackTraceElement[] frames) {
    int shown = Math.min(frames.length, 32);
    for (int i = 0; i < shown; i++) add(depth, "at " + frames[i]);
    more(depth, frames.length - shown);
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
