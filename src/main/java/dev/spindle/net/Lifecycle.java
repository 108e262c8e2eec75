package dev.spindle.net;

import dev.spindle.buffer.Input;
import dev.spindle.loop.hook.Unclaimed;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Takes a connection from opening to closed. The user's calls only note what is wanted and schedule
 * a {@link #settle}, which the loop runs; that is why no such call runs a callback.
 */
final class Lifecycle {
  private final Connection connection;
  @Nullable Handler handler;
  @Nullable Listener listener;
  private @Nullable ConnectionException failure;
  private @Nullable Deadlines deadlines;

  /** Its place in the hub's list, or -1 after its last callback. */
  int index;

  boolean accepted;
  boolean endHasMeaning;
  private boolean established;
  private boolean openTold;
  private boolean shutdownDue;
  private boolean brokenDue;
  private boolean endWanted;
  private boolean awaitingAnswer;
  private boolean closing;
  private boolean resetWanted;
  private boolean closed;
  private boolean closeTold;
  private boolean scheduled;

  Lifecycle(Connection connection) {
    this.connection = connection;
  }

  boolean isOpen() {
    return !closing && failure == null;
  }

  boolean isEstablished() {
    return established;
  }

  /** Returns whether input is no longer wanted, because it is closing or closed. */
  boolean isClosing() {
    return closing;
  }

  boolean isClosed() {
    return closed;
  }

  boolean isReadyForInput() {
    return openTold && !closing;
  }

  boolean isLingering() {
    return awaitingAnswer || (closing && !hasReplies());
  }

  /** Returns a word or two for a dump. Any thread. */
  String state() {
    ConnectionException failed = failure;
    if (failed != null) return "failing (" + failed.reason() + ")";
    if (closing) return "closing";
    if (!established) return "connecting";
    if (handler == null) return "open with no handler";
    if (awaitingAnswer) return "closing once answered";
    return endWanted ? "output ended" : "open";
  }

  private boolean hasReplies() {
    return connection.replies != null && !connection.replies.isEmpty();
  }

  @SuppressWarnings("ReferenceEquality") // The very same handler is meant.
  void setHandler(Handler next) {
    // One that comes after the last callback would otherwise wait for ever.
    if (index < 0 && next != handler) closeTold = false;
    handler = next;
    connection.hub.witness.origins.note(connection);
    connection.inbound.offerAgain();
    schedule();
  }

  void establish() {
    if (closed) return;
    established = true;
    if (connection.options.idleNanos != Long.MAX_VALUE) watchDeadlines();
    schedule();
  }

  <T extends @Nullable Object> void await(CompletionStage<T> stage, Callback<? super T> reply) {
    if (closed) {
      stage.thenAccept(Unclaimed::release);
      return;
    }
    if (connection.replies == null) connection.replies = new Replies(connection);
    connection.replies.add(stage, reply);
  }

  void notifyShutdown() {
    shutdownDue = true;
    schedule();
  }

  void end() {
    endWanted = true;
    if (!hasReplies()) connection.outbound.seal();
    schedule();
  }

  void close() {
    if (!closing) outputMoved();
    closing = true;
    awaitingAnswer = false;
    end();
  }

  void closeWhenAnswered() {
    if (closing || !accepted || endWanted || !connection.inbound.mayBeUnanswered()) {
      close();
    } else {
      awaitingAnswer = true;
      restartDeadlines();
    }
  }

  /** Undoes the wait of {@link #closeWhenAnswered}, for a handler that knows when to close. */
  void stopAwaitingAnswer() {
    awaitingAnswer = false;
  }

  void fail(Throwable cause) {
    ConnectionException described;
    if (cause instanceof ConnectionException known) {
      described = known;
    } else {
      described =
          new ConnectionException(CloseReason.HANDLER_FAILED, connection, cause.toString(), cause);
      connection.hub.witness.origins.addTo(connection, cause);
      connection.hub.loop.report("a callback of the " + connection + " threw", cause);
    }
    if (closed) return;
    if (failure == null) failure = described;
    resetWanted = true;
    close();
  }

  void abort(CloseReason reason, String detail) {
    if (!closed) abort(new ConnectionException(reason, connection, detail, null));
  }

  void abort(ConnectionException cause) {
    if (closed) return;
    if (failure == null) failure = cause;
    finish(true);
  }

  /** Something threw outside the handler: a layer, or the kernel's refusal of memory. */
  void crash(Throwable cause) {
    fail(cause);
    if (!closed) finish(true);
  }

  /** Output is lost, but what the peer has sent is still handed over before the close. */
  void broken(ConnectionException cause) {
    if (closed) return;
    if (failure == null) failure = cause;
    brokenDue |= !connection.outbound.isDropped();
    connection.outbound.drop();
    schedule();
  }

  /** The peer has had everything and has not ended, or no late reply has come. */
  void lingerExpired() {
    if (awaitingAnswer && !hasReplies()) close();
    else if (closing) finish(resetWanted);
  }

  /** With nothing owed, the peer sees an ordinary end, as it does from other servers. */
  void idleExpired(boolean outputLost, String detail) {
    if (failure == null) {
      failure = new ConnectionException(CloseReason.IDLE, connection, detail, null);
    }
    finish(outputLost);
  }

  /** Closes now. What the kernel has taken is still delivered; if more was owed, this resets. */
  void cutShort(String why) {
    connection.outbound.flush();
    if (closed) return;
    boolean whole = connection.outbound.queued() == 0 && !hasReplies() && !resetWanted;
    if (failure == null && !(whole && closing)) {
      failure = new ConnectionException(CloseReason.SHUTDOWN, connection, why, null);
    }
    finish(!whole);
  }

  private void finish(boolean reset) {
    closed = true;
    closing = true;
    connection.outbound.drop();
    connection.inbound.drop();
    if (connection.replies != null) connection.replies.abandonAll();
    if (deadlines != null) deadlines.cancel();
    deadlines = null;
    connection.transport.release(reset || (endHasMeaning && !endWanted));
    connection.hub.remove(connection);
    schedule();
    if (!connection.inbound.underLayer) connection.hub.witness.countClosed(connection, failure);
  }

  void schedule() {
    if (scheduled) return;
    scheduled = true;
    connection.hub.schedule(connection);
  }

  /** Runs the callbacks that are due, sends what they wrote, and closes if it is time. */
  void settle() {
    // While this is set, the callbacks' own calls do not schedule what is about to be done anyway.
    scheduled = true;
    try {
      if (!closed && established) runCallbacks();
      if (!closed) connection.outbound.flush();
      if (!closed && (endWanted || failure != null)) advanceClose();
      if (!closed && established && connection.inbound.wantsBytes()) {
        connection.transport.resumeInput();
      }
    } catch (Throwable t) {
      crash(t);
    }
    if (closed) tellClosed();
    scheduled = false;
    if (closed ? handler != null && !closeTold : hasCallbacksDue()) schedule();
  }

  /** Settles from the hub's queue, unless that has been done since it was put there. */
  void settleIfScheduled() {
    if (scheduled) settle();
  }

  private boolean hasCallbacksDue() {
    return established
        && handler != null
        && !closing
        && (!openTold
            || shutdownDue
            || brokenDue
            || connection.outbound.isDrainDue()
            || connection.inbound.isDue());
  }

  private void runCallbacks() {
    try {
      if (!openTold && handler != null) {
        openTold = true;
        connection.hub.witness.calling(connection);
        handler.onOpen(connection);
      }
      if (shutdownDue && handler != null && !closing) {
        shutdownDue = false;
        connection.hub.witness.calling(connection);
        handler.onShutdown(connection);
      }
      if (brokenDue && handler != null && !closing) {
        brokenDue = false;
        connection.hub.witness.calling(connection);
        handler.onBroken(connection, Objects.requireNonNull(failure));
      }
      if (connection.outbound.isDrainDue() && handler != null && !closing) {
        connection.outbound.drainTold();
        connection.hub.witness.calling(connection);
        handler.onDrain(connection);
      }
    } catch (Throwable t) {
      fail(t);
    }
    connection.inbound.deliver();
  }

  private void advanceClose() {
    Outbound outbound = connection.outbound;
    boolean inputOver = connection.inbound.isOver();
    if (outbound.isDropped()) {
      if (closing || inputOver) finish(true);
      return;
    }
    if (hasReplies()) return;
    outbound.seal();
    if (outbound.queued() > 0) return;
    if (!established) {
      if (closing) finish(resetWanted);
    } else if (resetWanted) {
      // A reset drops what the kernel still holds, and no event tells when that has left.
      if (connection.transport.unsent() == 0) finish(true);
      else watchDeadlines().pollSoon();
    } else {
      boolean ended = outbound.end(inputOver);
      if (closed) return;
      if (ended && inputOver) finish(false);
      else if (closing) watchDeadlines();
    }
  }

  private void tellClosed() {
    connection.inbound.drop();
    Handler last = handler;
    if (last != null && !closeTold) {
      closeTold = true;
      try {
        connection.hub.witness.calling(connection);
        last.onClose(connection, failure);
      } catch (Throwable t) {
        connection.hub.witness.origins.addTo(connection, t);
        connection.hub.loop.report("onClose of the " + connection + " threw", t);
      }
    } else if (last == null && failure != null && index >= 0) {
      connection.report(failure);
    }
    connection.hub.witness.forget(connection);
    index = -1;
    if (listener != null) listener.connectionClosed();
    listener = null;
  }

  /** The end of a broken stream is not a clean one, so only onClose tells of it. */
  void tellEnd(Input rest) throws Exception {
    if (handler != null && failure == null) handler.onEnd(connection, rest);
  }

  Deadlines watchDeadlines() {
    if (deadlines == null) deadlines = new Deadlines(connection);
    deadlines.arm();
    return deadlines;
  }

  /** Starts the clock of a new wait: for the peer to read, to end, or for a late reply. */
  void restartDeadlines() {
    outputMoved();
    watchDeadlines();
  }

  /** Returns how long output has waited with the peer taking none of it. */
  long stalledNanos() {
    return deadlines == null || !connection.outbound.isBlocked() ? 0 : deadlines.sinceOutput();
  }

  void forgetDeadlines() {
    deadlines = null;
  }

  void inputMoved() {
    if (deadlines != null) deadlines.inputMoved();
  }

  void outputMoved() {
    if (deadlines != null) deadlines.outputMoved();
  }
}
