package dev.spindle.bench;

import java.io.IOException;

/** A way of measuring servers. */
interface Trial {
  /** Measures each server that the results name, and leaves no process running. */
  void run(Results results, Pace pace) throws IOException, InterruptedException;
}
