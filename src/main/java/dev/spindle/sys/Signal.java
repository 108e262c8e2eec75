package dev.spindle.sys;

import dev.spindle.sys.shim.Shim;
import java.util.Arrays;
import java.util.Locale;

/** The signals that a program may take from its JVM. Any thread may use them. */
public enum Signal {
  HUP,
  INT,
  TERM,
  USR1,
  ALRM,
  CONT,
  WINCH;

  /**
   * Returns the signal of a name such as {@code TERM} or {@code SIGTERM}, in either case.
   *
   * @throws IllegalArgumentException for any other signal, saying why it cannot be had
   */
  public static Signal named(String name) {
    String bare = name.strip().toUpperCase(Locale.ROOT).replaceFirst("^SIG", "");
    for (Signal signal : values()) {
      if (signal.name().equals(bare)) return signal;
    }
    String why =
        switch (bare) {
          case "SEGV",
              "BUS",
              "FPE",
              "ILL",
              "TRAP",
              "ABRT",
              "PIPE",
              "XFSZ",
              "QUIT",
              "USR2",
              "CHLD" ->
              "the JVM needs it";
          case "KILL", "STOP" -> "no process can";
          default -> "it is not known";
        };
    throw new IllegalArgumentException(
        "cannot catch signal " + name + ": " + why + "; use one of " + Arrays.toString(values()));
  }

  /** Returns the signal's number. */
  public int number() {
    return Shim.constant("SIG" + name());
  }
}
