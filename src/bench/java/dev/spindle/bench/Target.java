package dev.spindle.bench;

import org.jspecify.annotations.Nullable;

/** A bound on the ratio of a server to a peer or, with no peer, on the server's own figure. */
record Target(Server server, @Nullable Server peer, Metric metric, double bound) {
  boolean isMetBy(double measured) {
    // A server's own figure is a count, which the JVM's background work blurs by a fraction.
    double value = peer == null ? Math.rint(measured) : measured;
    return metric.moreIsBetter ? value >= bound : value <= bound;
  }
}
