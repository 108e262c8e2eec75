package dev.spindle.net;

import dev.spindle.loop.pulse.Flight;
import dev.spindle.loop.pulse.Lines;
import dev.spindle.loop.pulse.Origin;
import dev.spindle.loop.pulse.Origins;
import dev.spindle.loop.pulse.Part;
import dev.spindle.loop.pulse.Pulse;
import dev.spindle.loop.pulse.Tally;
import org.jspecify.annotations.Nullable;

/**
 * What monitoring knows of a loop's connections: their counts, their origins, and whom to blame for
 * a stall. The loop's thread tells it, and any thread may ask.
 */
final class Witness implements Part {
  final Hub hub;

  /** Where handlers were set. */
  final Origins<Connection> origins;

  private final Tally tally;

  /** The last connection to have a callback that is not for input, and the beat of that. */
  private @Nullable Connection called;

  private long calledAt;

  Witness(Hub hub) {
    this.hub = hub;
    tally = hub.tally;
    origins = new Origins<>(hub.pulse, "handler");
  }

  /** Returns a callback that adds its origin, if it has one, to what it throws. */
  static <T extends @Nullable Object> Callback<T> traced(
      @Nullable Origin origin, Callback<T> callback) {
    return origin == null ? callback : value -> origin.run(() -> callback.accept(value));
  }

  void countOpened() {
    tally.add(Tally.OPENED, 1);
    tally.add(Tally.OPEN, 1);
  }

  @SuppressWarnings("EnumOrdinal") // Never stored.
  void countClosed(Connection connection, @Nullable ConnectionException failure) {
    tally.add(Tally.OPEN, -1);
    if (failure == null) {
      tally.add(Tally.CLEAN_CLOSES, 1);
      return;
    }
    CloseReason reason = failure.reason();
    tally.add(Tally.FAILED_CLOSES + reason.ordinal(), 1);
    boolean forced =
        reason != CloseReason.CONNECT_FAILED
            && reason != CloseReason.BROKEN
            && reason != CloseReason.TRUNCATED
            && reason != CloseReason.ABORTED;
    if (forced && Pulse.isRecorded()) {
      String peer = connection.remoteAddress().toString();
      Flight.forcedClose(reason.name(), peer, String.valueOf(failure.getMessage()));
    }
  }

  /** Says whom to blame if the callback that is about to run blocks. */
  void calling(Connection connection) {
    called = connection;
    calledAt = tally.beats();
  }

  /** Lets go of a connection that has had its last callback. */
  void forget(Connection connection) {
    called = null;
    origins.forget(connection);
  }

  @Override
  public @Nullable Suspect suspect(Thread callbacks) {
    DatagramInbound datagrams = hub.datagramCause;
    Object culprit = datagrams == null ? hub.cause : datagrams.endpoint;
    if (culprit == null && calledAt == tally.beats()) culprit = called;
    return culprit == null ? null : new Suspect("a callback of the " + culprit, callbacks);
  }

  @Override
  public long queuedBytes() {
    long bytes = 0;
    for (Connection connection : hub.connections()) bytes += connection.outbound.queued();
    return bytes;
  }

  @Override
  public void dump(Lines out) {
    Census.dump(hub.connections(), out);
  }
}
