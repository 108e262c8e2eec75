package dev.spindle.bench;

import java.io.IOException;

/** A way of measuring servers. */
interface Trial {
  /** Measures each server that the results name, and leaves no process running outside the pool. */
  void run(Results results, Pace pace, Pool pool) throws IOException, InterruptedException;
}
