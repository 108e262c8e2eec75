package dev.spindle.net;

import dev.spindle.buffer.pool.Inbox;
import dev.spindle.sys.Memory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A connection's input: lends it to the handler, keeps what is left, and holds it back. */
final class Inbound implements Source {
  private static final int SMALL_REPLY_BYTES = 4096;

  private final Connection connection;
  final Inbox inbox = new Inbox();

  /** How many full outputs and awaited replies hold input back. The user's pause is apart. */
  private int suspensions;

  private boolean progressed = true;
  private boolean paused;

  /** Whether a layer takes this input. The counters then go by the layer's connection. */
  boolean underLayer;

  /** Whether the handler may make progress on what is held. */
  private boolean fresh;

  private boolean ended;
  private boolean endTold;
  private boolean answered;
  private boolean unanswered;

  Inbound(Connection connection) {
    this.connection = connection;
  }

  /** Returns whether the transport should read. A closing connection reads in order to discard. */
  boolean wantsBytes() {
    return !ended && (isFlowing() || connection.lifecycle.isClosing() || readsAhead());
  }

  /**
   * Two ends that each wait for their own output to drain would wait for ever. So the one that
   * connected goes on reading, and keeps what it reads until its handler may have it.
   */
  private boolean readsAhead() {
    return !connection.lifecycle.accepted
        && !paused
        && connection.outbound.holdsOwnInput()
        && inbox.held() < connection.options.maxInputBytes / 2;
  }

  private boolean isFlowing() {
    return suspensions == 0 && !paused && connection.lifecycle.isReadyForInput();
  }

  boolean isSuspended() {
    return suspensions > 0;
  }

  boolean isPaused() {
    return paused;
  }

  boolean isDue() {
    return isFlowing() && ((fresh && inbox.held() > 0) || (ended && !endTold));
  }

  boolean hasEnded() {
    return ended;
  }

  /** Returns whether input has ended, with nothing more to tell the handler. */
  boolean isOver() {
    Lifecycle lifecycle = connection.lifecycle;
    boolean brokenAndEmpty = connection.outbound.isDropped() && inbox.held() == 0;
    return ended && (endTold || lifecycle.isClosing() || brokenAndEmpty);
  }

  boolean mayBeUnanswered() {
    return unanswered || (endTold && !answered);
  }

  void handOver() {
    endTold = false;
    unanswered = false;
  }

  void markAnswered() {
    answered = true;
  }

  void setPaused(boolean on) {
    if (paused == on) return;
    paused = on;
    if (on) return;
    offerAgain();
    connection.lifecycle.schedule();
  }

  void offerAgain() {
    fresh = true;
  }

  @Override
  public void suspend() {
    suspensions++;
  }

  @Override
  public void unsuspend() {
    if (--suspensions > 0 || connection.lifecycle.isClosing()) return;
    connection.lifecycle.inputMoved();
    connection.lifecycle.schedule();
  }

  /** Takes bytes in the loop's read buffer, and handles them there. */
  void receive(Memory shared, int length) {
    if (connection.lifecycle.isClosing()) return;
    try {
      inbox.offer(connection.hub.pool, shared, 0, length);
    } catch (OutOfMemoryError e) {
      connection.lifecycle.crash(e);
    }
    arrived();
    connection.lifecycle.schedule();
    deliver();
    // A small reply is sent with its neighbours. A large one goes while it is still in the cache.
    if (connection.outbound.queued() > SMALL_REPLY_BYTES) connection.lifecycle.settle();
  }

  /** Takes a copy of some bytes, to handle when the connection next settles. */
  void receive(ByteBuffer bytes) {
    if (bytes.hasRemaining() && !connection.lifecycle.isClosing()) {
      try {
        inbox.append(connection.hub.pool, bytes, bytes.position(), bytes.remaining());
      } catch (OutOfMemoryError e) {
        connection.lifecycle.crash(e);
      }
      arrived();
      connection.lifecycle.schedule();
    }
    bytes.position(bytes.limit());
  }

  private void arrived() {
    fresh = true;
    connection.lifecycle.inputMoved();
  }

  void end() {
    ended = true;
    connection.lifecycle.schedule();
  }

  /** Offers what is due, with this connection as the cause of whatever the handler writes. */
  void deliver() {
    if (isDue()) {
      Connection outer = beginCause();
      try {
        offerBytes();
        if (isDue()) {
          endTold = true;
          answered = inbox.held() == 0;
          connection.lifecycle.tellEnd(inbox);
          inbox.skip(inbox.size());
        }
      } catch (Throwable t) {
        connection.lifecycle.fail(t);
      } finally {
        endCause(outer);
      }
    }
    keepLeftover();
  }

  private void offerBytes() throws Exception {
    Lifecycle lifecycle = connection.lifecycle;
    for (int before; fresh && (before = inbox.held()) > 0 && isFlowing(); ) {
      fresh = false;
      answered = false;
      Objects.requireNonNull(lifecycle.handler).onData(connection, inbox);
      boolean took = inbox.held() < before;
      progressed |= took;
      unanswered |= took && !answered;
      fresh |= took || !isFlowing();
    }
  }

  private void keepLeftover() {
    if (connection.lifecycle.isClosing()) {
      drop();
      return;
    }
    int limit = connection.options.maxInputBytes;
    // Bytes that wait for a paused handler are not an oversized message, and stop the reading.
    if (inbox.held() > limit && !fresh) {
      drop();
      String detail = "more than " + limit + " bytes were left unread; see Options.maxInputBytes";
      connection.lifecycle.fail(
          new ConnectionException(CloseReason.INPUT_LIMIT, connection, detail, null));
      return;
    }
    keep();
    if (inbox.held() == 0) return;
    if (progressed) inbox.heldSince = millis();
    progressed = false;
    connection.hub.memoryLimit.enforce();
  }

  /** Returns how long input has been held with none of it taken. */
  long unreadNanos() {
    return progressed ? 0 : Integer.toUnsignedLong(millis() - inbox.heldSince) * 1_000_000;
  }

  private int millis() {
    return (int) (connection.hub.loop.now() / 1_000_000);
  }

  /** What is not copied stays in shared memory, which is about to hold another's bytes. */
  private void keep() {
    try {
      inbox.keep(connection.hub.pool);
    } catch (OutOfMemoryError e) {
      connection.lifecycle.crash(e);
    }
  }

  /** Lends what is held to a reader other than the handler. */
  <T extends @Nullable Object> T lendTo(Connection.InputReader<T> reader) throws IOException {
    if (inbox.isLent()) throw new IllegalStateException("the input is already lent to a callback");
    int before = inbox.held();
    inbox.lend();
    try {
      return reader.read(inbox);
    } finally {
      progressed |= inbox.held() < before;
      inbox.recall();
      if (connection.lifecycle.isClosing()) drop();
      else keep();
      if (ended) connection.lifecycle.schedule();
    }
  }

  /** Returns the cause that this one replaces. */
  @Nullable Connection beginCause() {
    Connection outer = connection.hub.cause;
    connection.hub.cause = connection;
    inbox.lend();
    return outer;
  }

  void endCause(@Nullable Connection outer) {
    inbox.recall();
    connection.hub.cause = outer;
  }

  /** Frees what is held. A handler that closes may go on reading until it returns. */
  void drop() {
    if (!inbox.isLent()) inbox.clear(connection.hub.pool);
  }
}
