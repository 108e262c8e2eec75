package dev.spindle.net;

import dev.spindle.buffer.pool.Output;
import dev.spindle.buffer.pool.Pool;
import dev.spindle.loop.Loop;
import dev.spindle.loop.pulse.Pulse;
import dev.spindle.loop.pulse.Tally;
import dev.spindle.sys.Memory;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What the connections of one loop share: the read buffer, the pool and its limit, and the queue of
 * those that need settling. The loop's thread only; the loop closes it, and it closes them.
 */
final class Hub implements AutoCloseable {
  /** One read, of this size at most, is a connection's budget for a turn. */
  static final int READ_BYTES = 4 * Pool.PACKET_BYTES;

  private static final Duration TRIM_INTERVAL = Duration.ofSeconds(1);
  private static final String LOOP_CLOSED = "its loop closed";
  private static final int SPARE_OUTPUTS = 1024;

  private static final Function<Loop, Hub> FACTORY = Hub::new;

  final Loop loop;
  final Pulse pulse;
  final Tally tally;
  final Pool pool = new Pool(this::trimLater);
  final Memory readBuffer = Memory.allocate(READ_BYTES);
  final Sender sender = new Sender();
  final List<Listener> listeners = new ArrayList<>();
  final MemoryLimit memoryLimit = new MemoryLimit(this);
  final Witness witness;

  /** The connection whose input is being handled. */
  @Nullable Connection cause;

  /** The endpoint whose datagrams are being handled. */
  @Nullable DatagramInbound datagramCause;

  private final ArrayList<Connection> connections = new ArrayList<>();
  private final ArrayDeque<Connection> unsettled = new ArrayDeque<>();
  private final ArrayDeque<Output> spareOutputs = new ArrayDeque<>();
  private final Runnable settleAll = this::settleAll;

  /** A moving average of the sizes of reads. */
  private int usualReadBytes = READ_BYTES;

  private boolean deferred;
  private boolean closing;
  private boolean closed;

  private Hub(Loop loop) {
    this.loop = loop;
    pulse = Pulse.of(loop);
    tally = pulse.tally;
    witness = new Witness(this);
    pulse.add(witness);
  }

  static Hub of(Loop loop) {
    loop.checkOpen();
    return existing(loop);
  }

  /** Returns the hub of a loop that has one, even while the loop closes. */
  static Hub existing(Loop loop) {
    return loop.local(Hub.class, FACTORY);
  }

  /** A callback can be parked while a fiber runs, and is not the cause of what the fiber writes. */
  @Nullable Connection cause() {
    return cause != null && cause.inbound.inbox.isLentHere() ? cause : null;
  }

  /** Returns the input, of either kind, that the calling thread is handling. */
  @Nullable Source source() {
    Connection connection = cause();
    if (connection != null) return connection.inbound;
    return datagramCause != null && datagramCause.isLentHere() ? datagramCause : null;
  }

  /** Long reads move bulk cheaply, but every small request of the same turn waits for them. */
  int readBudget() {
    return usualReadBytes < Pool.PACKET_BYTES / 4 ? Pool.PACKET_BYTES : READ_BYTES;
  }

  void countRead(int bytes) {
    usualReadBytes += (bytes - usualReadBytes) >> 3;
    tally.add(Tally.BYTES_IN, bytes);
  }

  boolean isClosing() {
    return closing;
  }

  /** Returns a copy of the list, on any thread. One that is being changed can show gaps. */
  List<Connection> connections() {
    List<Connection> seen = new ArrayList<>(connections);
    seen.removeIf(Objects::isNull);
    return seen;
  }

  void add(Connection connection) {
    connection.lifecycle.index = connections.size();
    // Another thread that finds it in the list must find it whole.
    VarHandle.storeStoreFence();
    connections.add(connection);
    Transport transport = connection.transport;
    if (transport instanceof SocketTransport || transport instanceof MemoryTransport) {
      witness.countOpened();
    }
  }

  void remove(Connection connection) {
    Connection last = connections.removeLast();
    if (last == connection) return;
    last.lifecycle.index = connection.lifecycle.index;
    connections.set(last.lifecycle.index, last);
  }

  void schedule(Connection connection) {
    if (closed) return;
    unsettled.add(connection);
    if (!deferred) loop.defer(settleAll);
    deferred = true;
  }

  private void settleAll() {
    try {
      for (int left = unsettled.size(); left > 0; left--) settleNext();
    } finally {
      deferred = !unsettled.isEmpty();
      if (deferred) loop.defer(settleAll);
    }
  }

  private void settleNext() {
    tally.beat();
    unsettled.remove().lifecycle.settleIfScheduled();
  }

  Output takeOutput() {
    Output spare = spareOutputs.pollLast();
    return spare == null ? new Output(pool) : spare;
  }

  void giveOutput(Output empty) {
    if (spareOutputs.size() < SPARE_OUTPUTS) spareOutputs.addLast(empty);
  }

  private void trimLater() {
    loop.after(
        TRIM_INTERVAL,
        () -> {
          if (pool.trim()) trimLater();
        });
  }

  @Override
  public void close() {
    closing = true;
    for (Listener listener : List.copyOf(listeners)) listener.close();
    // Layers go first, so that they can still flush into the sockets under them.
    for (Connection connection : connections()) {
      if (!(connection.transport instanceof SocketTransport)) {
        connection.lifecycle.cutShort(LOOP_CLOSED);
      }
    }
    for (Connection connection : connections()) {
      tally.beat();
      connection.lifecycle.cutShort(LOOP_CLOSED);
    }
    while (!unsettled.isEmpty()) settleNext();
    closed = true;
    pool.clear();
    readBuffer.discard();
  }
}
