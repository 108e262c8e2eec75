package dev.spindle.loop.hook;

import dev.spindle.sys.OpenFile;
import org.jspecify.annotations.Nullable;

/** Disposes of results that come after whoever asked for them has gone. Any thread. */
public final class Unclaimed {
  private Unclaimed() {}

  /** Closes a result that is a file, which has nobody else to close it. */
  public static void release(@Nullable Object result) {
    if (result instanceof OpenFile file) file.close();
  }
}
