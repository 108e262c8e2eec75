package dev.spindle.tls;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Timer;
import dev.spindle.net.CloseReason;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import dev.spindle.net.Holding;
import dev.spindle.net.Transport;
import dev.spindle.sys.Address;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * The transport of a TLS connection, and the handler of the one under it. Part of a record waits in
 * the inner connection's input, and plaintext in the outer one's queues, so this keeps neither.
 *
 * <p>Most engines cannot send once they have read a close_notify. So a last record that may be one
 * is held back while replies are owed. It is never believed before the engine has checked it.
 */
final class TlsTransport extends Transport implements Handler {
  /** Four records that together just fit the largest packet that TCP hands down. */
  private static final int BATCH_BYTES = 64_800;

  private static final int MAX_EMPTY_RECORDS_PER_SECOND = 100;

  // The heap that the JDK's engine takes during its handshake and after it, rounded up.
  private static final int HANDSHAKE_BYTES = 16 * 1024;
  private static final int SESSION_BYTES = 8 * 1024;

  /** How long the peer's close waits, after the last write, for a reply from a timer or thread. */
  private static final Duration LATE_REPLY = Duration.ofSeconds(1);

  /** How long a record that may be ordinary data waits for the FIN that would show it is not. */
  private static final Duration DOUBT = Duration.ofMillis(25);

  private final Connection inner;
  private final TlsContext context;
  private final @Nullable String serverName;
  private final Scratch scratch;
  private final Holding heap;
  private @Nullable Records records;
  private @Nullable String applicationProtocol;

  /** The handshake's deadline, and after that the wait of the peer's close. */
  private @Nullable Timer timer;

  private byte @Nullable [] heldRecord;
  private long emptySecond;
  private int emptyRecords;
  private boolean established;
  private boolean waitingForTurn;
  private boolean paused;
  private boolean answered = true;
  private boolean innerEnded;
  private boolean inputOver;
  private boolean outputEnded;
  private boolean truncated;

  /** The inner connection has been told to close, or has closed. */
  private boolean innerDone;

  private boolean innerClosed;

  /** Makes a client if it has the name of a server to verify, and otherwise a server. */
  TlsTransport(Connection inner, TlsContext context, @Nullable String serverName) {
    this.inner = inner;
    this.context = context;
    this.serverName = serverName;
    scratch = Scratch.of(inner.loop());
    heap = new Holding(inner);
  }

  /** Starts the handshake. An inner connection that has had a handler gets no second onOpen. */
  void start() {
    inner.handle(this);
    inner.resume();
    timer = inner.loop().after(context.handshakeTimeout, this::timeUp);
    if (serverName != null) inner.loop().defer(this::greet);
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

  private void greet() {
    if (inputOver || !admitted()) return;
    long start = System.nanoTime();
    try {
      begin();
    } catch (SSLException | RuntimeException e) {
      failed(e);
    } catch (OutOfMemoryError e) {
      inner.fail(e);
    }
    Handshakes.of(inner.loop()).charge(System.nanoTime() - start);
  }

  /** A server's engine is made for the first whole record, so a silent client costs none. */
  private void begin() throws SSLException {
    if (records != null) return;
    SSLEngine engine = context.newEngine(serverName, inner.remoteAddress().port());
    records = new Records(engine, context.isNative(), this, scratch);
    records.begin();
    heap.hold(HANDSHAKE_BYTES);
  }

  private boolean admitted() {
    if (!waitingForTurn && Handshakes.of(inner.loop()).admit(this, records != null)) return true;
    waitingForTurn = true;
    inner.pause();
    return false;
  }

  /** Takes the turn that the handshake was waiting for. */
  void proceed() {
    waitingForTurn = false;
    if (inputOver) return;
    if (serverName != null && records == null) greet();
    inner.resume();
    settle(inner);
  }

  @Override
  public void onData(Connection unused, Input in) {
    if (inputOver) {
      in.skip(in.size());
    } else if (!established) {
      handshake(in);
    } else if (wantsInput()) {
      read(in);
    } else {
      paused = true;
      inner.pause();
    }
  }

  private void handshake(Input in) {
    Scratch.Buffers buffers = scratch.take();
    try {
      int length = Records.lengthOfFirst(in);
      if (length == 0 || !admitted()) return;
      long start = System.nanoTime();
      try {
        begin();
        do {
          records().unwrap(copy(in, length, buffers), buffers.plain);
        } while (!records().isFinished()
            && !records().hasPeerClosed()
            && !in.isEmpty()
            && (length = Records.lengthOfFirst(in)) > 0);
      } finally {
        Handshakes.of(inner.loop()).charge(System.nanoTime() - start);
      }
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
    heap.keep(SESSION_BYTES);
    heap.touch();
    stopTimer();
    String chosen = records().engine.getApplicationProtocol();
    applicationProtocol = chosen == null || chosen.isEmpty() ? null : chosen;
    opened();
    received(plain);
  }

  private ByteBuffer copy(Input in, int length, Scratch.Buffers buffers) {
    ByteBuffer record = buffers.cipher(records().nativeEngine).limit(length);
    in.read(record, 0, length);
    return record;
  }

  /** Unwraps the held record, then every whole one in an input, and delivers once. */
  private void read(@Nullable Input in) {
    Scratch.Buffers buffers = scratch.take();
    try {
      ByteBuffer plain = buffers.plain;
      try {
        if (heldRecord != null) {
          ByteBuffer record = buffers.cipher(records().nativeEngine).put(heldRecord).flip();
          heldRecord = null;
          stopTimer();
          unwrap(record, plain);
        }
        while (in != null
            && !inputOver
            && !in.isEmpty()
            && plain.remaining() >= Records.MAX_BYTES) {
          int length = Records.lengthOfFirst(in);
          if (length == 0) break;
          if (length == in.size() && mustHold(in.get(0), length, plain.position() > 0)) {
            heldRecord = in.readBytes();
          } else {
            unwrap(copy(in, length, buffers), plain);
          }
        }
      } catch (SSLException | RuntimeException e) {
        failed(e);
      }
      if (plain.position() > 0) {
        answered = false;
        heap.touch();
        receivedInPlace(buffers.memory, plain.position());
      } else {
        settle();
      }
    } finally {
      scratch.give(buffers);
    }
    if (isEndWaiting()) planEnd();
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

  private boolean mustHold(byte type, int length, boolean undelivered) {
    return records().mayCloseOutput(type, length)
        && (undelivered || isBusy() || waitsForReply(Records.isAlert(type)));
  }

  /** In doubt, a request that follows a reply must not be delayed. */
  private boolean waitsForReply(boolean surelyClosing) {
    return mayOweReply() && (surelyClosing || !answered);
  }

  private boolean isEndWaiting() {
    return !inputOver && (heldRecord != null || innerEnded);
  }

  private boolean isSurelyClosing() {
    return innerEnded || (heldRecord != null && Records.isAlert(heldRecord[0]));
  }

  /** Sets when to act on the peer's close. This is called again whenever the connection settles. */
  private void planEnd() {
    boolean sure = isSurelyClosing();
    if (sure && isBusy()) return;
    if (!isBusy() && !waitsForReply(sure)) setTimer(Duration.ZERO);
    else if (sure) setTimer(LATE_REPLY);
    else if (timer == null || !timer.isPending()) setTimer(DOUBT);
  }

  private void timeUp() {
    if (inputOver) return;
    if (!established) {
      CloseReason reason = serverName == null ? CloseReason.IDLE : CloseReason.CONNECT_FAILED;
      long millis = context.handshakeTimeout.toMillis();
      aborted(failure(reason, "the TLS handshake was not complete after " + millis + " ms", null));
    } else if (isSurelyClosing() ? isBusy() : !wantsInput()) {
      stopTimer();
    } else if (heldRecord != null) {
      read(null);
    } else if (innerEnded) {
      inputOver = true;
      truncated = connection().isOpen();
      // Once this side has closed, it wants no more input and so has missed none.
      if (!truncated) receivedEnd();
      else connection().fail(truncation("without a TLS close_notify, so input may be missing"));
    }
  }

  private void setTimer(Duration delay) {
    if (timer == null) timer = inner.loop().after(delay, this::timeUp);
    else timer.reset(delay);
  }

  private void stopTimer() {
    if (timer != null) timer.cancel();
    timer = null;
  }

  @Override
  public void onEnd(Connection unused, Input rest) {
    innerEnded = true;
    if (inputOver) return;
    if (established) planEnd();
    else endedInHandshake();
  }

  private void endedInHandshake() {
    inputOver = true;
    broken(truncation("during the TLS handshake"));
  }

  private ConnectionException truncation(String how) {
    return failure(CloseReason.TRUNCATED, "the peer ended " + how, null);
  }

  /** The inner connection lingers, because a reset could destroy the alert. */
  private void failed(Exception cause) {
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
      if (heldRecord != null && !inputOver) read(null);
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
    answered = true;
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
    if (isEndWaiting()) planEnd();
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
    stopTimer();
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
