package dev.spindle.net;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Bounds the pooled memory of a loop's connections, by resetting those that have held the most for
 * the longest. The loop's thread only.
 */
final class MemoryLimit {
  /** Unread input counts as a second older for each 8 MB, so that a fast hoarder is not spared. */
  private static final double INPUT_NANOS_PER_BYTE = 128;

  private record Suspect(Connection connection, long bytes, double blame) {}

  private final Hub hub;
  long maxBytes = Math.min(512 << 20, Runtime.getRuntime().maxMemory());

  MemoryLimit(Hub hub) {
    this.hub = hub;
  }

  void enforce() {
    if (hub.pool.usedBytes() > maxBytes) evict();
  }

  /** Closes enough of the worst to get well under the limit, so that the sorting is seldom done. */
  private void evict() {
    // Output that is only waiting for the end of the turn is nobody's fault. A layer is left alone:
    // its flush writes, so it may be what has called this.
    for (Connection connection : hub.connections()) {
      if (connection.transport instanceof SocketTransport) connection.outbound.flush();
    }
    List<Suspect> suspects = new ArrayList<>();
    for (Connection connection : hub.connections()) {
      long output = connection.outbound.queued();
      long input = connection.inbound.inbox.capacity();
      // A large download that is moving is less to blame than a small one that is not.
      double blame =
          (double) output * (1_000_000 + connection.lifecycle.stalledNanos())
              + input * (connection.inbound.unreadNanos() + input * INPUT_NANOS_PER_BYTE);
      if (output + input > 0) suspects.add(new Suspect(connection, output + input, blame));
    }
    suspects.sort(Comparator.comparingDouble(Suspect::blame).reversed());
    long excess = hub.pool.usedBytes() - (maxBytes - maxBytes / 8);
    for (Suspect suspect : suspects) {
      if (excess <= 0) return;
      long before = hub.pool.usedBytes();
      suspect.connection.lifecycle.abort(
          CloseReason.MEMORY_LIMIT,
          "it held "
              + suspect.bytes
              + " bytes when its loop passed the limit of "
              + maxBytes
              + "; see Net.limitMemory");
      // Input that is on loan is freed only when its callback returns.
      excess -= Math.max(before - hub.pool.usedBytes(), suspect.bytes);
    }
  }
}
