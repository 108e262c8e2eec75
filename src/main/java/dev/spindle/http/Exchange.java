package dev.spindle.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Workers;
import dev.spindle.loop.hook.Unclaimed;
import dev.spindle.net.Callback;
import dev.spindle.net.CloseReason;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.sys.OpenFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * One request and its reply. It belongs to its connection's loop, apart from what it has as a
 * {@link Request}; {@link HttpLimits} bounds it. No method here runs a callback.
 *
 * <p>It lasts until its reply ends, with {@link #respond}, {@link #end} or {@link #upgrade}; a
 * second reply throws. It is <em>aborted</em> if the client goes, a limit is passed or it {@link
 * #fail}s, and then whatever is written to it is dropped.
 */
public final class Exchange extends Request {
  /** A callback with no argument, run on the loop. If it throws, its exchange fails. */
  @FunctionalInterface
  public interface Action {
    /** Acts, and must not block. */
    void run() throws Exception;
  }

  private static final String TEXT = "text/plain; charset=utf-8";
  private static final byte[] EMPTY = {};

  final Session session;
  final Reply reply = new Reply();

  /** Null for as long as there is no body and nobody has asked for one. */
  @Nullable RequestBody body;

  @Nullable Action onDrain;
  private @Nullable Action onAbort;
  private @Nullable IOException abortCause;
  private boolean ended;

  /** The connection has moved on, and nothing here may touch it again. */
  boolean over;

  Exchange(Session session) {
    this.session = session;
  }

  /**
   * Returns the connection, for its loop and addresses. The server does its reading and writing.
   */
  public Connection connection() {
    return session.connection;
  }

  /** Calls back with the whole body, unless it passes {@link HttpLimits#maxBodyBytes}. */
  public void readBody(Callback<byte[]> callback) {
    int max = session.limits.maxBodyBytes;
    if (mayRead() && contentLength > max) fail(WholeBody.tooLarge(max));
    read(new WholeBody(connection(), contentLength, max, Objects.requireNonNull(callback)));
  }

  /**
   * Passes on a body of any size as it arrives, and then calls {@code onEnd}. A write that
   * overfills a connection holds back the next piece.
   *
   * @param onData must consume all of each piece, which is never empty and is lent for that call
   */
  public void streamBody(Callback<Input> onData, Action onEnd) {
    read(RequestBody.streaming(Objects.requireNonNull(onData), Objects.requireNonNull(onEnd)));
  }

  /** On the handler's fiber, waits for the whole body, up to {@link HttpLimits#maxBodyBytes}. */
  public byte[] body() throws IOException {
    return session.fiber().readWhole(this);
  }

  /** On the handler's fiber, returns the body as a stream, to be read before the reply ends. */
  public InputStream input() {
    return session.fiber().input(this);
  }

  /**
   * On the handler's fiber, returns a stream for the reply that has been {@linkplain #begin begun}.
   * The reply ends when the handler returns; so a handler that throws never passes for complete.
   */
  public OutputStream output() {
    return session.fiber().output(this);
  }

  void read(RequestBody.Reader reader) {
    if (!mayRead()) return;
    if (body == null) body = new RequestBody(this, session);
    body.attach(reader);
    if (body.hasArrived()) later(body::tellEnd);
  }

  private boolean mayRead() {
    if (!isLive()) return false;
    if (ended) throw new IllegalStateException("ask for the body before the reply ends");
    return true;
  }

  /**
   * Adds a header to the reply. Of Connection, only {@code close} is heeded.
   *
   * @throws IllegalArgumentException for a line break or a control character, and for the headers
   *     that the server writes: Content-Type, Content-Length, Transfer-Encoding and Date
   */
  public Exchange addHeader(String name, String value) {
    if (mayBegin()) reply.addHeader(name, value);
    return this;
  }

  /** Gives a whole reply with no body. */
  public void respond(int status) {
    respond(status, null, EMPTY);
  }

  /** Gives a whole reply with text as UTF-8. */
  public void respond(int status, String contentType, String text) {
    respond(status, contentType, text.getBytes(UTF_8));
  }

  /** Gives a whole reply. The body is left off for HEAD, 204, 205 and 304. */
  public void respond(int status, @Nullable String contentType, byte[] content) {
    Status.checkFinal(status);
    if (!mayBegin()) return;
    reply.begin(this, status, contentType, content.length, content, mustClose(status));
    replyEnded();
  }

  /** Gives a whole reply from part of a file, and closes the file whatever happens. */
  public void respond(int status, String contentType, OpenFile file, long position, long length) {
    boolean handedOver = false;
    try {
      Status.checkFinal(status);
      Objects.checkFromIndexSize(position, length, file.size());
      if (!mayBegin()) return;
      reply.begin(this, status, contentType, length, null, mustClose(status));
      if (reply.sendsBody()) {
        connection().sendFile(file, position, length);
        handedOver = true;
      }
      replyEnded();
    } finally {
      if (!handedOver) file.close();
    }
  }

  /**
   * Sends the head of a reply whose body follows with {@code write} and {@link #end}. For HEAD that
   * is the whole reply, and the exchange is aborted so that the handler stops writing.
   *
   * @param length the body's size, or {@link #UNKNOWN_LENGTH}
   */
  public void begin(int status, @Nullable String contentType, long length) {
    Status.checkFinal(status);
    if (length < UNKNOWN_LENGTH) throw new IllegalArgumentException("a length of " + length);
    if (!mayBegin()) return;
    // The handler may yet read the body, and a final status would tell the client not to send it.
    if (body != null && status < 300) body.invite();
    boolean mustClose = status < 300 ? session.isLastReply(this) : mustClose(status);
    reply.begin(this, status, contentType, length, null, mustClose);
    if (!head) return;
    // A stream with no end would otherwise hold the connection, and write nothing to find it gone.
    abortCause = new IOException("a reply to HEAD has no body");
    if (body != null) body.cancel();
    replyEnded();
    tellAborted();
  }

  /** Writes text as UTF-8. */
  public boolean write(String text) {
    return write(text.getBytes(UTF_8));
  }

  /** Writes an array. */
  public boolean write(byte[] content) {
    return write(content, 0, content.length);
  }

  /**
   * Writes part of the body, and returns false if it was dropped because the client has gone. On
   * the handler's fiber this waits while the connection is too full.
   */
  public boolean write(byte[] content, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, content.length);
    if (startPiece(length)) {
      connection().write(content, offset, length);
      reply.afterPiece(connection());
    }
    session.awaitRoom(this);
    return isOpen();
  }

  /** Writes all of an input, and consumes it. */
  public boolean write(Input in) {
    write(in, in.size());
    session.awaitRoom(this);
    return isOpen();
  }

  void write(Input in, int count) {
    if (startPiece(count)) {
      connection().write(in, count);
      reply.afterPiece(connection());
    } else {
      in.skip(count);
    }
  }

  private boolean startPiece(int count) {
    if (!mayWrite() || count == 0 || !reply.sendsBody()) return false;
    if (reply.excess(count) > 0) throw wrongLength(reply.excess(count) + " bytes longer");
    reply.beforePiece(connection(), count);
    return true;
  }

  /** Ends a reply that was {@linkplain #begin begun}. */
  public void end() {
    if (!mayWrite()) return;
    if (reply.excess(0) < 0) throw wrongLength(-reply.excess(0) + " bytes shorter");
    reply.end(connection());
    replyEnded();
  }

  private IllegalStateException wrongLength(String how) {
    String problem = "the reply is " + how + " than the length that it began with";
    refuse(new HttpException(500, problem));
    return new IllegalStateException(problem);
  }

  /**
   * Replies 101 and gives up the connection. Give that a handler at once; it is offered whatever
   * followed the request.
   *
   * @throws HttpException if the client {@linkplain #offersUpgrade did not offer} the protocol
   * @throws IOException if the exchange is aborted
   */
  public Connection upgrade(String protocol) throws IOException {
    if (!mayBegin()) checkNotAborted();
    if (!offersUpgrade(protocol)) throw new HttpException(400, "this needs Upgrade: " + protocol);
    if (body != null && !body.hasArrived()) {
      throw new HttpException(400, "an upgrade cannot follow a body that is unread");
    }
    // A browser refuses a 101 that names the protocol twice.
    reply.upgrade = null;
    reply.addHeader("Upgrade", protocol);
    if (expectsContinue && contentLength == 0) session.writer.writeContinue(connection());
    reply.begin(this, 101, null, 0, null, false);
    ended = true;
    over = true;
    session.handOver();
    return connection();
  }

  /** Returns whether the reply can still be given or written to. */
  public boolean isOpen() {
    return isLive() && !ended && connection().isOpen();
  }

  /** Returns whether it is open and has room. A timer should write only while this holds. */
  public boolean isWritable() {
    return isOpen() && connection().isWritable();
  }

  /** Sets what to call each time that a connection which was too full has room again. */
  public void onDrain(Action action) {
    if (isLive()) onDrain = Objects.requireNonNull(action);
  }

  /** Sets what to call, once, if the exchange is aborted or its body's reader is cut off. */
  public void onAbort(Action action) {
    onAbort = Objects.requireNonNull(action);
    if (!isLive()) tellAborted();
  }

  /** Runs blocking work on the {@linkplain Workers#shared shared workers}. See {@link #await}. */
  public <T extends @Nullable Object> void offload(Callable<T> job, Callback<? super T> then) {
    connection().loop().checkOpen();
    await(Workers.shared().submit(job), then);
  }

  /**
   * Calls back on the loop with the result of a stage, even if the exchange is aborted by then. The
   * request's body waits meanwhile. If the stage fails, so does the exchange. If the loop closes
   * first, a result that is an {@link OpenFile} is closed.
   */
  @SuppressWarnings("NullAway") // With no failure, the result is null only if T allows it.
  public <T extends @Nullable Object> void await(
      CompletionStage<T> stage, Callback<? super T> then) {
    RequestBody held = body;
    connection()
        .loop()
        .await(
            stage,
            (result, failure) -> {
              if (held != null) held.holds--;
              boolean cancelled = failure instanceof CancellationException;
              if (cancelled) stage.thenAccept(Unclaimed::release);
              if (failure == null) guard(() -> then.accept(result));
              else if (!cancelled || !over) fail(failure);
              if (held == null || over) return;
              session.release();
              guard(held::tellEnd);
            });
    if (held != null) held.holds++;
  }

  /**
   * Gives up. The client gets the status of an {@link HttpException}; any other cause is reported
   * to the loop, and the client gets a bare 500. If the reply has begun, the connection is reset.
   */
  public void fail(Throwable cause) {
    boolean live = isLive() && (ended || connection().isOpen());
    if (reply.status == 101) {
      connection().fail(cause);
      return;
    }
    if (cause instanceof HttpException refusal) {
      abort(refusal, false);
      return;
    }
    abort(new HttpException(500, Status.reason(500)), false);
    // What a handler throws on finding that its client has gone is not news.
    if (live || !(cause instanceof IOException)) {
      connection()
          .loop()
          .report("the handler of " + method() + " failed on the " + connection(), cause);
    }
  }

  /** Gives up for a reason that leaves the next request out of reach. */
  void refuse(HttpException refusal) {
    abort(refusal, true);
  }

  private void abort(HttpException refusal, boolean close) {
    if (over) return;
    if (abortCause == null) abortCause = refusal;
    reply.last |= close;
    if (body != null) body.cancel();
    if (!hasBegun()) {
      byte[] text = (refusal.getMessage() + "\n").getBytes(UTF_8);
      reply.clearHeaders();
      reply.append("X-Content-Type-Options", "nosniff");
      reply.begin(this, refusal.status(), TEXT, text.length, text, mustClose(refusal.status()));
    } else if (!ended) {
      // A clean end would pass for the end of a body that runs until the close.
      String detail = "a reply was cut short: " + refusal.getMessage();
      session.reset(new ConnectionException(CloseReason.ABORTED, connection(), detail, refusal));
    }
    replyEnded();
    tellAborted();
  }

  /** The connection has closed. */
  void lost(IOException cause) {
    if (abortCause == null) abortCause = cause;
    over = true;
    if (body != null) body.cancel();
    tellAborted();
  }

  private void tellAborted() {
    Action action = onAbort;
    onAbort = null;
    if (action != null) later(action);
    session.wake();
  }

  void checkNotAborted() throws IOException {
    if (abortCause != null) throw new IOException(abortCause.getMessage(), abortCause);
  }

  private boolean mustClose(int status) {
    return session.isLastReply(this) || (body != null && !body.canBePassed(status));
  }

  private void replyEnded() {
    ended = true;
    if (body != null) {
      reply.last |= !body.canBePassed(reply.status);
      if (body.replyEnded(reply.status)) tellAborted();
    }
    settle();
  }

  /** Lets the connection move on, if both the reply and the body are finished with. */
  void settle() {
    if (!ended || over) return;
    if (body == null || body.isDone() || (reply.last && !body.hasReader())) {
      over = true;
      session.finished(reply.last);
    } else {
      session.release();
    }
  }

  boolean hasBegun() {
    return reply.status != 0;
  }

  private boolean isLive() {
    session.loop.checkThread();
    return abortCause == null;
  }

  private boolean mayBegin() {
    if (!isLive()) return false;
    if (hasBegun()) throw new IllegalStateException("the reply to this request has been sent");
    return true;
  }

  private boolean mayWrite() {
    if (!isLive()) return false;
    if (ended) throw new IllegalStateException("the reply to this request has ended");
    if (!hasBegun()) throw new IllegalStateException("call begin before writing a reply's body");
    return true;
  }

  private void later(Action action) {
    session.loop.defer(() -> guard(action));
  }

  void guard(Action action) {
    try {
      action.run();
    } catch (Throwable t) {
      fail(t);
    }
  }
}
