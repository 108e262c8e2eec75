package dev.spindle.net;

import dev.spindle.loop.pulse.Lines;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;

/**
 * Describes a loop's connections for a dump, those in trouble first. Any thread: it only reads, and
 * reads each field once.
 */
final class Census {
  private static final int SHOWN = 100;

  private record Row(Connection connection, long queued, boolean heldBack) {}

  private Census() {}

  static void dump(List<Connection> connections, Lines out) {
    List<Row> rows = new ArrayList<>();
    IdentityHashMap<Object, Connection> waitsFor = new IdentityHashMap<>();
    long queued = 0;
    int suspended = 0;
    for (Connection connection : connections) {
      Inbound inbound = connection.inbound;
      Row row =
          new Row(
              connection,
              connection.outbound.queued(),
              inbound.isSuspended() || inbound.isPaused());
      rows.add(row);
      queued += row.queued;
      if (inbound.isSuspended()) suspended++;
      for (Object waiter : connection.outbound.waiters()) waitsFor.put(waiter, connection);
    }
    out.add(
        1,
        "connections: "
            + rows.size()
            + ", "
            + suspended
            + " suspended, "
            + queued
            + " bytes queued");
    rows.sort(Comparator.comparingLong(Row::queued).thenComparing(Row::heldBack).reversed());
    for (Row row : rows.subList(0, Math.min(rows.size(), SHOWN))) {
      out.add(2, describe(row, waitsFor));
    }
    out.more(2, rows.size() - SHOWN);
  }

  private static String describe(Row row, IdentityHashMap<Object, Connection> waitsFor) {
    Connection connection = row.connection;
    Inbound inbound = connection.inbound;
    StringBuilder line = new StringBuilder().append(connection.remoteAddress());
    line.append(
        connection.transport instanceof SocketTransport socket
            ? " (descriptor " + socket.fd() + "): "
            : " (" + connection.transport.getClass().getSimpleName() + "): ");
    line.append(connection.lifecycle.state());
    if (inbound.hasEnded()) line.append(", input ended");
    line.append(", ").append(row.queued).append(" bytes queued");
    line.append(", ").append(Math.max(0, inbound.inbox.held())).append(" unread");
    if (inbound.isPaused()) line.append(", paused");
    if (!inbound.isSuspended()) return line.toString();
    List<String> reasons = new ArrayList<>();
    Replies replies = connection.replies;
    if (replies != null && !replies.isEmpty()) reasons.add("an awaited reply");
    Connection full = waitsFor.get(inbound);
    if (full == connection) reasons.add("its own full output");
    else if (full != null) reasons.add("the full output of the " + full);
    if (reasons.isEmpty()) reasons.add("a full output");
    return line.append(", suspended by ").append(String.join(" and ", reasons)).toString();
  }
}
