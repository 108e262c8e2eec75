package dev.spindle.net;

import dev.spindle.buffer.pool.Output;
import dev.spindle.buffer.pool.Pool;
import dev.spindle.loop.Loop;
import dev.spindle.loop.pulse.Flight;
import dev.spindle.loop.pulse.Lines;
import dev.spindle.loop.pulse.Origin;
import dev.spindle.loop.pulse.Part;
import dev.spindle.loop.pulse.Pulse;
import dev.spindle.loop.pulse.Tally;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Memory;
import dev.spindle.sys.SysException;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What the connections of one loop share: the read buffer, the pool and its limit, and the queue of
 * those that need settling. The loop's thread only; the loop closes it, and it closes them.
 */
final class Hub implements AutoCloseable, Part {
  /**
   * Just under the most that TCP hands down in one packet. Bulk that moves in powers of two instead
   * ends each send with a packet of a few bytes, which costs the kernel a quarter more.
   */
  static final int PACKET_BYTES = 64 * 1024 - 512;

  /** One read of this size is a connection's budget for a turn. */
  static final int READ_BYTES = 4 * PACKET_BYTES;

  private static final Duration TRIM_INTERVAL = Duration.ofSeconds(1);
  private static final String LOOP_CLOSED = "its loop closed";
  private static final int SPARE_OUTPUTS = 1024;

  /** Unread input counts as a second older for each 8 MB, so that a fast hoarder is not spared. */
  private static final double INPUT_NANOS_PER_BYTE = 128;

  private static final Function<Loop, Hub> FACTORY = Hub::new;

  final Loop loop;
  final Pulse pulse;
  final Tally tally;
  final Pool pool = new Pool(this::trimLater);
  final Memory readBuffer = Memory.allocate(READ_BYTES);
  final Sender sender = new Sender();
  final List<Listener> listeners = new ArrayList<>();
  long memoryLimit = Math.min(512 << 20, Runtime.getRuntime().maxMemory());

  /** The connection whose input is being handled. */
  @Nullable Connection cause;

  /** The endpoint whose datagrams are being handled. */
  @Nullable DatagramInbound datagramCause;

  private final ArrayList<Connection> connections = new ArrayList<>();
  private final ArrayDeque<Connection> unsettled = new ArrayDeque<>();
  private final ArrayDeque<Output> spareOutputs = new ArrayDeque<>();
  private final Runnable settleAll = this::settleAll;

  /** Where handlers were set, while origins are on. */
  private @Nullable IdentityHashMap<Connection, Origin> origins;

  /** The last connection to have a callback that is not for input, and the beat of that. */
  private @Nullable Connection called;

  private long calledAt;
  private int crowdedFrom;
  private boolean deferred;
  private boolean closing;
  private boolean closed;

  private Hub(Loop loop) {
    this.loop = loop;
    pulse = Pulse.of(loop);
    tally = pulse.tally;
    try {
      crowdedFrom = Descriptors.limit() / 2;
    } catch (SysException e) {
      crowdedFrom = 0;
    }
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

  /** The kernel hands out the lowest free number, so a high one means that the table is filling. */
  void opened(int fd) {
    if (fd < crowdedFrom) return;
    crowdedFrom = Integer.MAX_VALUE;
    loop.prepareToReport();
  }

  boolean isClosing() {
    return closing;
  }

  List<Connection> connections() {
    return List.copyOf(connections);
  }

  void add(Connection connection) {
    connection.lifecycle.index = connections.size();
    // Another thread that finds it in the list must find it whole.
    VarHandle.storeStoreFence();
    connections.add(connection);
    Transport transport = connection.transport;
    if (transport instanceof SocketTransport || transport instanceof MemoryTransport) countOpened();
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

  /** Notes where a handler is being set, if origins are on. */
  void noteOrigin(Connection connection) {
    if (!pulse.origins) return;
    if (origins == null) origins = new IdentityHashMap<>();
    origins.put(connection, new Origin("handler"));
  }

  static <T extends @Nullable Object> Callback<T> traced(Origin origin, Callback<T> callback) {
    return value -> {
      try {
        callback.accept(value);
      } catch (Throwable t) {
        origin.addTo(t);
        throw t;
      }
    };
  }

  void addOrigin(Connection connection, Throwable thrown) {
    Origin origin = origins == null ? null : origins.get(connection);
    if (origin != null) origin.addTo(thrown);
  }

  /** Lets go of a connection that has had its last callback. */
  void forget(Connection connection) {
    called = null;
    if (origins != null) origins.remove(connection);
  }

  @Override
  public Part.@Nullable Suspect suspect(Thread callbacks) {
    DatagramInbound datagrams = datagramCause;
    Object culprit = datagrams == null ? cause : datagrams.endpoint;
    if (culprit == null && calledAt == tally.beats()) culprit = called;
    return culprit == null ? null : new Part.Suspect("a callback of the " + culprit, callbacks);
  }

  /** Copies the list from any thread. One that is being changed can show gaps. */
  private List<Connection> glimpse() {
    List<Connection> seen = new ArrayList<>(connections);
    seen.removeIf(Objects::isNull);
    return seen;
  }

  @Override
  public long queuedBytes() {
    long bytes = 0;
    for (Connection connection : glimpse()) bytes += connection.outbound.queued();
    return bytes;
  }

  @Override
  public void dump(Lines out) {
    Census.dump(glimpse(), out);
  }

  void remove(Connection connection) {
    Connection last = connections.remove(connections.size() - 1);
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

  void enforceMemoryLimit() {
    if (pool.usedBytes() > memoryLimit) evict();
  }

  /** Closes enough of the worst to get well under the limit, so that the sorting is seldom done. */
  private void evict() {
    record Suspect(Connection connection, long bytes, double blame) {}
    // Output that is only waiting for the end of the turn is nobody's fault. A layer is left alone:
    // its flush writes, so it may be what has called this.
    for (Connection connection : connections()) {
      if (connection.transport instanceof SocketTransport) connection.outbound.flush();
    }
    List<Suspect> suspects = new ArrayList<>();
    for (Connection connection : connections) {
      long output = connection.outbound.queued();
      long input = connection.inbound.inbox.capacity();
      // A large download that is moving is less to blame than a small one that is not.
      double blame =
          (double) output * (1_000_000 + connection.lifecycle.stalledNanos())
              + input * (connection.inbound.unreadNanos() + input * INPUT_NANOS_PER_BYTE);
      if (output + input > 0) suspects.add(new Suspect(connection, output + input, blame));
    }
    suspects.sort(Comparator.comparingDouble(Suspect::blame).reversed());
    long excess = pool.usedBytes() - (memoryLimit - memoryLimit / 8);
    for (Suspect suspect : suspects) {
      if (excess <= 0) return;
      long before = pool.usedBytes();
      suspect.connection.lifecycle.abort(
          CloseReason.MEMORY_LIMIT,
          "it held "
              + suspect.bytes
              + " bytes when its loop passed the limit of "
              + memoryLimit
              + "; see Net.limitMemory");
      // Input that is on loan is freed only when its callback returns.
      excess -= Math.max(before - pool.usedBytes(), suspect.bytes);
    }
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
