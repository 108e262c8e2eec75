package dev.spindle.net;

import dev.spindle.Probes;

/** Drives the seeded faults of native/test/inject.c, in a JVM that has it preloaded. */
final class Faults {
  static {
    System.load(Probes.INJECTOR);
  }

  private Faults() {}

  /** Starts the faults that a seed chooses. */
  static native void arm(long seed);

  /** Stops them, and returns how many were of a kind that may cost a connection. */
  static native long disarm();

  /** Returns how much memory the shim has mapped and not yet unmapped. */
  static native long mappedBytes();

  /** Prints a line of "injected CALL FAULT COUNT" for every fault that there is. */
  static native void printCounts();
}
