package dev.spindle.tls;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Timer;
import dev.spindle.net.CloseReason;
import dev.spindle.net.Connection;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * The handshake of one connection, taken a step at a time as {@link Handshakes} allows, and within
 * a deadline. The loop's thread only. Its transport drops it once established, and cancels it
 * otherwise.
 */
final class Handshake {
  private final TlsTransport transport;
  private final Connection inner;
  private final TlsContext context;
  private final @Nullable String serverName;
  private final Handshakes rations;
  private final Timer deadline;
  private @Nullable Records records;
  private boolean waitingForTurn;

  /** Starts a client if it has the name of a server to verify, and otherwise a server. */
  Handshake(
      TlsTransport transport, Connection inner, TlsContext context, @Nullable String serverName) {
    this.transport = transport;
    this.inner = inner;
    this.context = context;
    this.serverName = serverName;
    rations = Handshakes.of(inner.loop());
    deadline = inner.loop().after(context.handshakeTimeout, this::timeUp);
    if (serverName != null) inner.loop().defer(this::greet);
  }

  private void greet() {
    if (transport.isInputOver() || !admitted()) return;
    long start = System.nanoTime();
    try {
      begin();
    } catch (SSLException | RuntimeException e) {
      transport.failed(e);
    } catch (OutOfMemoryError e) {
      inner.fail(e);
    }
    rations.charge(System.nanoTime() - start);
  }

  /** A server's engine is made for the first whole record, so a silent client costs none. */
  private Records begin() throws SSLException {
    if (records == null) {
      SSLEngine engine = context.newEngine(serverName, inner.remoteAddress().port());
      records = transport.adopt(engine, context.isNative());
      records.begin();
      transport.heap.hold(Records.HANDSHAKE_HEAP_BYTES);
    }
    return records;
  }

  private boolean admitted() {
    if (!waitingForTurn && rations.admit(this, records != null)) return true;
    waitingForTurn = true;
    inner.pause();
    return false;
  }

  /** Takes the turn that it was waiting for. */
  void proceed() {
    waitingForTurn = false;
    if (transport.isInputOver()) return;
    if (serverName != null && records == null) greet();
    transport.readAgain();
  }

  /** Unwraps whole records until the handshake is over. Returns false if it could take none. */
  boolean step(Input in, Scratch.Buffers buffers) throws SSLException {
    int length = Records.lengthOfFirst(in);
    if (length == 0 || !admitted()) return false;
    long start = System.nanoTime();
    try {
      Records begun = begin();
      do {
        begun.unwrap(begun.take(in, length, buffers), buffers.plain);
      } while (!begun.isFinished()
          && !begun.hasPeerClosed()
          && !in.isEmpty()
          && (length = Records.lengthOfFirst(in)) > 0);
      return true;
    } finally {
      rations.charge(System.nanoTime() - start);
    }
  }

  private void timeUp() {
    CloseReason reason = serverName == null ? CloseReason.IDLE : CloseReason.CONNECT_FAILED;
    long millis = context.handshakeTimeout.toMillis();
    transport.giveUp(reason, "the TLS handshake was not complete after " + millis + " ms");
  }

  void cancel() {
    deadline.cancel();
  }
}
