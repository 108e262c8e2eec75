package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.buffer.Input;
import dev.spindle.support.Rig;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;

/**
 * One end of a connection, with a model of what it may be told. Every call goes through here, and
 * every callback is checked against the calls that both ends have made.
 */
final class ModelEnd implements Handler {
  static final int MAX_WRITE = 600_000;

  /** A prime, so that no lost or repeated buffer goes unseen. */
  private static final int PERIOD = 65_521;

  private static final byte[] STREAM = stream();
  private static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(STREAM.length).put(STREAM);

  final Connection connection;
  private final Stage stage;
  private final String name;
  private final int origin;
  ModelEnd peer;

  /** What to do from inside the coming calls of onData. */
  final ArrayDeque<Runnable> onInput = new ArrayDeque<>();

  final ArrayDeque<CompletableFuture<Void>> stages = new ArrayDeque<>();
  int bite = Integer.MAX_VALUE;
  int asked;
  int answered;

  /** A write that is refused midway counts as offered and not as accepted. */
  long offered;

  long accepted;
  long received;
  boolean paused;
  boolean ended;
  boolean closed;
  boolean failed;
  boolean aborted;
  boolean owedDrain;
  boolean toldOpen;
  boolean toldEnd;
  boolean toldClose;
  ConnectionException failure;
  private boolean sealed;
  private boolean inCall;
  private boolean inCallback;
  private boolean isCause;

  ModelEnd(Stage stage, Connection connection, String name) {
    this.stage = stage;
    this.connection = connection;
    this.name = name;
    origin = name.hashCode() & 0x7fff;
    connection.handle(this);
  }

  private static byte[] stream() {
    byte[] period = Rig.randomBytes(PERIOD);
    byte[] stream = new byte[PERIOD + 2 * MAX_WRITE];
    for (int i = 0; i < stream.length; i++) stream[i] = period[i % PERIOD];
    return stream;
  }

  private int indexOf(long position) {
    return (int) ((origin + position) % PERIOD);
  }

  /** Returns whether this end has given up on something: its input, its output or both. */
  boolean isRough() {
    return closed || failed || aborted;
  }

  boolean isAwaiting() {
    return answered < asked && !toldClose;
  }

  private void call(Runnable call) {
    inCall = true;
    call.run();
    inCall = false;
  }

  void write(int count) {
    int from = indexOf(offered);
    inCall = true;
    boolean taken =
        switch (count % 3) {
          case 0 -> connection.write(STREAM, from, count);
          case 1 -> connection.write(ByteBuffer.wrap(STREAM, from, count));
          default -> connection.write(DIRECT.slice(from, count));
        };
    inCall = false;
    if (sealed || toldClose) check(!taken, "a write was taken after output was over");
    else offered += count;
    if (!taken) {
      check(ended || isRough() || peer.isRough(), "a write was refused for no reason");
      sealed = true;
      return;
    }
    accepted += count;
    long queued = connection.queuedBytes();
    check(queued <= accepted - peer.received, "more is queued than is owed");
    if (queued <= connection.options.highWaterBytes) return;
    check(!connection.isWritable(), "it is writable above its high-water mark");
    check(!isCause || connection.isSuspended(), "the cause of a full queue was not suspended");
    owedDrain = true;
  }

  void pause(boolean on) {
    call(on ? connection::pause : connection::resume);
    paused = on;
  }

  void end() {
    call(connection::end);
    ended = true;
    sealed |= !isAwaiting() && !isCause;
  }

  void close() {
    call(connection::close);
    closed = true;
    sealed |= !isAwaiting() && !isCause;
  }

  void fail() {
    call(() -> connection.fail(new ConnectionException(CloseReason.PROTOCOL, "planned", null)));
    failed = true;
  }

  void abort() {
    call(connection::abort);
    aborted = true;
    sealed = true;
  }

  /** Acts in the reply to a stage that the test completes, or to a job on another thread. */
  void await(boolean offloaded, Runnable action) {
    int number = asked++;
    Callback<Void> reply =
        none ->
            callback(() -> {
              check(number == answered, "replies are out of order");
              asCause(action);
              answered++;
            });
    CompletableFuture<Void> result = new CompletableFuture<>();
    if (!offloaded) stages.add(result);
    call(
        offloaded
            ? () -> connection.offload(() -> null, reply)
            : () -> connection.await(result, reply));
  }

  private void asCause(Runnable action) {
    isCause = true;
    action.run();
    isCause = false;
  }

  private void callback(Runnable body) {
    check(stage.isStepping() && !inCall && !peer.inCall, "a callback ran inside a call");
    check(!inCallback && !peer.inCallback, "callbacks nest");
    check(!toldClose, "a callback came after onClose");
    inCallback = true;
    try {
      body.run();
    } finally {
      inCallback = false;
    }
  }

  @Override
  public void onOpen(Connection unused) {
    callback(() -> check(!toldOpen, "onOpen came twice"));
    toldOpen = true;
  }

  @Override
  public void onData(Connection unused, Input in) {
    callback(() -> {
      checkMayHearInput();
      check(!in.isEmpty(), "the input is empty");
      check(received + in.size() <= peer.offered, "more arrived than was sent");
      byte[] bytes = in.readBytes(Math.min(Math.min(bite, MAX_WRITE), in.size()));
      int from = peer.indexOf(received);
      check(
          Arrays.equals(bytes, 0, bytes.length, STREAM, from, from + bytes.length), "wrong bytes");
      received += bytes.length;
      if (!onInput.isEmpty()) asCause(onInput.remove());
    });
  }

  private void checkMayHearInput() {
    check(toldOpen && !toldEnd, "input came before onOpen or after onEnd");
    check(!paused && !isAwaiting() && !isRough(), "input came while it was not wanted");
  }

  @Override
  public void onEnd(Connection unused, Input rest) {
    callback(() -> {
      checkMayHearInput();
      check(rest.isEmpty(), "the end came before the last bytes");
      check(peer.ended || peer.isRough(), "an end came that nobody sent");
    });
    toldEnd = true;
  }

  @Override
  public void onDrain(Connection unused) {
    callback(() -> check(connection.isWritable(), "onDrain came with no room"));
    owedDrain = false;
  }

  @Override
  public void onClose(Connection unused, ConnectionException failure) {
    callback(() -> check(!connection.isOpen() && connection.queuedBytes() == 0, "it is open"));
    this.failure = failure;
    toldClose = true;
  }

  void check(boolean holds, String problem) {
    if (!holds) assertThat(holds).as("%s%n%s%n%s", problem, this, peer).isTrue();
  }

  @Override
  public String toString() {
    return ("%s: wrote %d of %d, read %d, answered %d of %d; ended %b, closed %b, failed %b,"
            + " aborted %b; told open %b, end %b, close %b (%s)")
        .formatted(
            name, accepted, offered, received, answered, asked, ended, closed, failed, aborted,
            toldOpen, toldEnd, toldClose, failure);
  }
}
