package dev.spindle.tls;

import dev.spindle.buffer.Input;
import dev.spindle.net.CloseReason;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import dev.spindle.net.Holding;
import dev.spindle.net.Transport;
import dev.spindle.sys.Address;
import java.nio.ByteBuffer;
import java.util.Objects;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * The transport of a TLS connection, and the handler of the one under it. Part of a record waits in
 * the inner connection's input, and plaintext in the outer one's queues, so this keeps neither.
 */
final class TlsTransport extends Transport implements Handler {
  /** Four records that together just fit the largest packet that TCP hands down. */
  private static final int BATCH_BYTES = 64_800;

  private static final int MAX_EMPTY_RECORDS_PER_SECOND = 100;

  final Holding heap;
  private final Connection inner;
  private final Scratch scratch;
  private final PeerClose peerClose;

  /** Null once the connection is established. */
  private @Nullable Handshake handshake;

  private @Nullable Records records;
  private @Nullable String applicationProtocol;
  private long emptySecond;
  private int emptyRecords;
  private boolean established;
  private boolean paused;
  private boolean inputOver;
  private boolean outputEnded;
  private boolean truncated;

  /** The inner connection has been told to close, or has closed. */
  private boolean innerDone;

  private boolean innerClosed;

  TlsTransport(Connection inner) {
    this.inner = inner;
    scratch = Scratch.of(inner.loop());
    heap = new Holding(inner);
    peerClose = new PeerClose(this, inner.loop());
  }

  /** Starts the handshake. An inner connection that has had a handler gets no second onOpen. */
  void start(TlsContext context, @Nullable String serverName) {
    inner.handle(this);
    inner.resume();
    handshake = new Handshake(this, inner, context, serverName);
  }

  SSLEngine engine() {
    if (!established) {
      throw new IllegalStateException("the TLS handshake is not complete; wait for onOpen");
    }
    return records().engine;
  }

  @Nullable String applicationProtocol() {
    return applicationProtocol;
  }

  private Records records() {
    return Objects.requireNonNull(records);
  }

  Records adopt(SSLEngine engine, boolean nativeEngine) {
    records = new Records(engine, nativeEngine, this, scratch);
    return records;
  }

  boolean isInputOver() {
    return inputOver;
  }

  boolean takesInput() {
    return wantsInput();
  }

  boolean hasWorkLeft() {
    return isBusy();
  }

  boolean mayReplyLate() {
    return mayOweReply();
  }

  /** Offers the inner connection's input again, at once. */
  void readAgain() {
    inner.resume();
    settle(inner);
  }

  @Override
  public void onData(Connection unused, Input in) {
    if (inputOver) {
      in.skip(in.size());
    } else if (handshake != null) {
      shake(handshake, in);
    } else if (wantsInput()) {
      read(in);
    } else {
      paused = true;
      inner.pause();
    }
  }

  private void shake(Handshake current, Input in) {
    Scratch.Buffers buffers = scratch.take();
    try {
      if (!current.step(in, buffers)) return;
      if (records().isFinished()) establish(buffers.plain.flip());
      else if (records().hasPeerClosed()) endedInHandshake();
    } catch (SSLException | RuntimeException e) {
      failed(e);
    } finally {
      scratch.give(buffers);
    }
    settle();
  }

  private void establish(ByteBuffer plain) {
    established = true;
    heap.keep(Records.SESSION_HEAP_BYTES);
    heap.touch();
    if (handshake != null) handshake.cancel();
    handshake = null;
    String chosen = records().engine.getApplicationProtocol();
    applicationProtocol = chosen == null || chosen.isEmpty() ? null : chosen;
    opened();
    received(plain);
  }

  /** Unwraps the held record, then every whole one in an input, and delivers once. */
  void read(@Nullable Input in) {
    Scratch.Buffers buffers = scratch.take();
    try {
      ByteBuffer plain = buffers.plain;
      try {
        byte[] held = peerClose.letGo();
        if (held != null) unwrap(buffers.cipher(records().nativeEngine).put(held).flip(), plain);
        while (in != null
            && !inputOver
            && !in.isEmpty()
            && plain.remaining() >= Records.MAX_BYTES) {
          int length = Records.lengthOfFirst(in);
          if (length == 0) break;
          boolean mayClose = length == in.size() && records().mayCloseOutput(in.get(0), length);
          if (mayClose && peerClose.hold(in, plain.position() > 0)) break;
          unwrap(records().take(in, length, buffers), plain);
        }
      } catch (SSLException | RuntimeException e) {
        failed(e);
      }
      if (plain.position() > 0) {
        peerClose.answered = false;
        heap.touch();
        receivedInPlace(buffers.memory, plain.position());
      } else {
        settle();
      }
    } finally {
      scratch.give(buffers);
    }
    peerClose.plan();
  }

  private void unwrap(ByteBuffer record, ByteBuffer plain) throws SSLException {
    int before = plain.position();
    records().unwrap(record, plain);
    if (records().hasPeerClosed()) {
      inputOver = true;
      receivedEnd();
    } else if (plain.position() == before) {
      countEmptyRecord();
    }
  }

  /** Key updates and warnings cost work, and no handler sees them to slow them down. */
  private void countEmptyRecord() throws SSLException {
    long second = inner.loop().now() / 1_000_000_000;
    if (second != emptySecond) emptyRecords = 0;
    emptySecond = second;
    if (++emptyRecords > MAX_EMPTY_RECORDS_PER_SECOND) {
      throw new SSLProtocolException(
          "the peer sent over " + MAX_EMPTY_RECORDS_PER_SECOND + " records with no data in 1 s");
    }
  }

  @Override
  public void onEnd(Connection unused, Input rest) {
    if (established) peerClose.innerEnded();
    else if (!inputOver) endedInHandshake();
  }

  void endedWithoutNotice() {
    inputOver = true;
    truncated = connection().isOpen();
    // Once this side has closed, it wants no more input and so has missed none.
    if (!truncated) receivedEnd();
    else connection().fail(truncation("without a TLS close_notify, so input may be missing"));
  }

  void giveUp(CloseReason reason, String detail) {
    if (!inputOver) aborted(failure(reason, detail, null));
  }

  private void endedInHandshake() {
    inputOver = true;
    broken(truncation("during the TLS handshake"));
  }

  private ConnectionException truncation(String how) {
    return failure(CloseReason.TRUNCATED, "the peer ended " + how, null);
  }

  /** The inner connection lingers, because a reset could destroy the alert. */
  void failed(Exception cause) {
    inputOver = true;
    if (!innerDone) {
      if (records != null) records.sendAlert();
      drain(inner);
      innerDone = true;
      inner.close();
    }
    String what = established ? "TLS failed: " : "the TLS handshake failed: ";
    String why = cause instanceof SSLException ? cause.getMessage() : cause.toString();
    broken(failure(CloseReason.PROTOCOL, what + why, cause));
  }

  private ConnectionException failure(CloseReason reason, String detail, @Nullable Exception why) {
    return new ConnectionException(reason, connection(), detail, why);
  }

  @Override
  public void onDrain(Connection unused) {
    writable();
    settle();
  }

  @Override
  public void onShutdown(Connection unused) {
    shuttingDown();
  }

  @Override
  public void onClose(Connection unused, @Nullable ConnectionException failure) {
    innerDone = true;
    innerClosed = true;
    heap.release();
    if (failure == null && outputEnded) {
      writable();
    } else if (failure == null) {
      inputOver = true;
      broken(failure(CloseReason.ABORTED, "the connection under TLS was closed", null));
    } else if (failure.reason() == CloseReason.BROKEN) {
      if (peerClose.isHolding() && !inputOver) read(null);
      inputOver = true;
      broken(failure);
    } else {
      aborted(failure);
    }
    // A listener's shutdown is complete when this returns, so the handler should have heard.
    settle();
  }

  void send(ByteBuffer ciphertext) {
    writeTo(inner, ciphertext);
  }

  @Override
  protected void flush() {
    peerClose.answered = true;
    heap.touch();
    Scratch.Buffers buffers = scratch.take();
    try {
      ByteBuffer plain = buffers.plain;
      while (inner.isWritable() && takeOutput(plain.clear().limit(BATCH_BYTES)) > 0) {
        if (innerDone) return;
        plain.flip();
        records().wrap(buffers);
      }
    } catch (SSLException e) {
      String detail = "the peer has closed, and this TLS version or provider has no half-close";
      if (records().hasPeerClosed()) outputLost(failure(CloseReason.BROKEN, detail, e));
      else failed(e);
    } finally {
      scratch.give(buffers);
    }
  }

  @Override
  public void onBroken(Connection unused, ConnectionException failure) {
    if (!outputEnded && !innerDone) outputLost(failure);
  }

  private ConnectionException peerGone() {
    return failure(CloseReason.BROKEN, "the peer has gone, and output was lost", null);
  }

  @Override
  protected void resumeInput() {
    if (paused) inner.resume();
    paused = false;
    peerClose.plan();
  }

  @Override
  protected boolean endOutput(boolean aboutToRelease) {
    if (!outputEnded) {
      outputEnded = true;
      // A peer that has closed need not wait for the close_notify, so only lost data is a failure.
      boolean owedData = inner.queuedBytes() > 0 || !inner.isOpen();
      records().sendClose();
      drain(inner);
      if (owedData && !inner.isOpen()) {
        outputLost(peerGone());
        return false;
      }
      if (!aboutToRelease) inner.end();
    }
    if (innerClosed || (inner.isOpen() && drain(inner))) return true;
    // Nothing else tells when the last bytes have left.
    if (aboutToRelease) closeInner();
    return false;
  }

  private void closeInner() {
    if (!innerDone) closeWithoutLinger(inner);
    innerDone = true;
  }

  @Override
  protected void release(boolean reset) {
    inputOver = true;
    if (handshake != null) handshake.cancel();
    peerClose.cancel();
    if (reset && !truncated) {
      // After a fatal alert it is left to linger.
      if (!innerDone || outputEnded) inner.abort();
      innerDone = true;
    } else {
      boolean whole = !reset || unsent() == 0;
      if (established && !innerDone && whole) records().sendClose();
      closeInner();
    }
    if (records != null) records.release();
  }

  @Override
  protected long unsent() {
    return unsentBy(inner);
  }

  @Override
  protected Address remoteAddress() {
    return inner.remoteAddress();
  }

  @Override
  protected Address localAddress() {
    return inner.localAddress();
  }
}
