package dev.spindle.http;

import dev.spindle.buffer.Input;
import dev.spindle.net.Callback;
import org.jspecify.annotations.Nullable;

/**
 * One request's body on its way to a reader, on the loop. It waits in the connection until there is
 * a reader, and is discarded if the reply ends with none.
 */
final class RequestBody {
  /** A longer rest costs more to discard than a new connection does. */
  private static final int MAX_DISCARD_BYTES = 256 * 1024;

  /** How much must arrive within each {@link HttpLimits#bodyTimeout}. */
  private static final int PROGRESS_BYTES = 1024;

  /** Where content goes. */
  interface Reader {
    /** Consumes at least one and at most {@code count} bytes. */
    void take(Input in, int count) throws Exception;

    void end() throws Exception;

    default boolean isReady() {
      return true;
    }

    /** Returns whether it goes on reading after a reply that is not a refusal. */
    default boolean outlastsReply() {
      return true;
    }

    /** Gives up what it holds, because the rest will not come. */
    default void cancel() {}
  }

  private final Exchange exchange;
  private final Session session;
  private final BodyFraming framing;
  private @Nullable Reader reader;
  private boolean claimed;
  private boolean continueOwed;
  private boolean discarding;
  private long discarded;
  private long sinceProgress;

  /** How many awaited results hold the next piece back. */
  int holds;

  RequestBody(Exchange exchange, Session session) {
    this.exchange = exchange;
    this.session = session;
    framing = new BodyFraming(exchange.contentLength, session.limits.maxHeadBytes);
    continueOwed = exchange.expectsContinue && !framing.isComplete();
  }

  /** Returns a reader that lends each piece to a callback. */
  static Reader streaming(Callback<Input> onData, Exchange.Action onEnd) {
    return new Reader() {
      @Override
      public void take(Input in, int count) throws Exception {
        // The connection's own input needs no copy, but must not show what follows the piece.
        Input piece = count == in.size() ? in : Input.of(in.readBytes(count));
        onData.accept(piece);
        if (!piece.isEmpty()) {
          throw new IllegalStateException(
              "onData left " + piece.size() + " bytes of a body unread");
        }
      }

      @Override
      public void end() throws Exception {
        onEnd.run();
      }
    };
  }

  boolean hasArrived() {
    return framing.isComplete();
  }

  boolean hasReader() {
    return reader != null;
  }

  /** Returns whether nothing is left to read or to tell. */
  boolean isDone() {
    return framing.isComplete() && reader == null;
  }

  boolean wantsBytes() {
    if (framing.isComplete()) return false;
    return discarding || (reader != null && holds == 0 && reader.isReady());
  }

  void attach(Reader next) {
    if (claimed) throw new IllegalStateException("the body can be read only once");
    claimed = true;
    reader = next;
    if (session.hasInputEnded() && !framing.isComplete()) exchange.refuse(Session.truncated());
    else invite();
    session.release();
  }

  /** Tells a client that waits for leave to send the body. */
  void invite() {
    if (!continueOwed || exchange.hasBegun()) return;
    continueOwed = false;
    session.writer.writeContinue(session.connection);
  }

  /** Returns whether the next request can be reached if a reply with this status ends now. */
  boolean canBePassed(int status) {
    if (framing.isComplete() || keepsReader(status)) return true;
    // Nobody can tell whether a client that was never invited will send its body.
    return !continueOwed && framing.remaining() <= MAX_DISCARD_BYTES;
  }

  private boolean keepsReader(int status) {
    return reader != null && status < 400 && reader.outlastsReply();
  }

  /** Goes over to discarding, unless the reader carries on. Returns whether one was cut off. */
  boolean replyEnded(int status) {
    if (keepsReader(status)) return false;
    discarding = true;
    return cancel();
  }

  /** Drops the reader, and returns whether there was one. */
  boolean cancel() {
    Reader last = reader;
    reader = null;
    if (last != null) last.cancel();
    return last != null;
  }

  /** Passes on one piece. */
  void take(Input in) throws Exception {
    int count;
    try {
      count = framing.available(in);
    } catch (HttpException e) {
      exchange.refuse(e);
      return;
    }
    if (count > 0) {
      int before = in.size();
      try {
        if (reader != null) reader.take(in, count);
        else discard(in, count);
      } finally {
        advance(before - in.size());
      }
    }
    tellEnd();
  }

  private void discard(Input in, int count) {
    in.skip(count);
    discarded += count;
    if (discarded > MAX_DISCARD_BYTES) session.close();
  }

  private void advance(int count) {
    framing.advance(count);
    sinceProgress += count;
    if (sinceProgress < PROGRESS_BYTES) return;
    sinceProgress = 0;
    session.progress++;
  }

  /** Tells the reader of the end if it has come, and everything before it has been dealt with. */
  void tellEnd() throws Exception {
    if (!framing.isComplete()) return;
    Reader last = reader;
    if (last != null && holds > 0) return;
    reader = null;
    if (last != null) last.end();
    exchange.settle();
  }
}
