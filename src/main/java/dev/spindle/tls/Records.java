package dev.spindle.tls;

import static javax.net.ssl.SSLEngineResult.HandshakeStatus.FINISHED;
import static javax.net.ssl.SSLEngineResult.HandshakeStatus.NEED_TASK;
import static javax.net.ssl.SSLEngineResult.HandshakeStatus.NEED_WRAP;
import static javax.net.ssl.SSLEngineResult.HandshakeStatus.NOT_HANDSHAKING;

import dev.spindle.buffer.Input;
import java.nio.ByteBuffer;
import java.util.Set;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLProtocolException;

/**
 * Drives one engine, a whole record at a time, and hides how providers differ. Every loop here ends
 * at a step that moves no bytes. The loop's thread only; it keeps no buffer between calls.
 */
final class Records {
  static final int HEADER_BYTES = 5;

  /** The longest record of TLS 1.2, which allows more than TLS 1.3 (RFC 5246, 6.2.3). */
  static final int MAX_BYTES = HEADER_BYTES + 16_384 + 2048;

  // The heap that the JDK's engine takes during its handshake and after it, rounded up.
  static final int HANDSHAKE_HEAP_BYTES = 16 * 1024;
  static final int SESSION_HEAP_BYTES = 8 * 1024;

  private static final int CHANGE_CIPHER_SPEC = 20;
  private static final int ALERT = 21;
  private static final int HANDSHAKE = 22;
  private static final int APPLICATION_DATA = 23;

  /** Two bytes, the true type and a tag. The JDK adds 16 bytes of padding. */
  private static final int HIDDEN_ALERT_BYTES = HEADER_BYTES + 2 + 1 + 16;

  /** The JDK wants this much room for any record once a peer has sent a long one. */
  private static final int WRAP_ROOM = 34 * 1024;

  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  /** From bad_certificate to certificate_unknown, and unknown_ca: RFC 8446, section 6. */
  private static final Set<Integer> CERTIFICATE_ALERTS = Set.of(42, 43, 44, 45, 46, 48);

  final SSLEngine engine;

  /** The JDK's ciphers are fastest on arrays, and a native engine would copy them. */
  final boolean nativeEngine;

  private final TlsTransport owner;
  private final Scratch scratch;
  private boolean finished;
  private boolean tls13;
  private boolean peerChangedCipher;
  private boolean peerFinished;
  private boolean peerClosed;
  private boolean closeSent;

  Records(SSLEngine engine, boolean nativeEngine, TlsTransport owner, Scratch scratch) {
    this.engine = engine;
    this.nativeEngine = nativeEngine;
    this.owner = owner;
    this.scratch = scratch;
  }

  /** Returns the length of the first record, or 0 until all of it has arrived. */
  static int lengthOfFirst(Input in) throws SSLException {
    int type = in.get(0);
    if (type < CHANGE_CIPHER_SPEC || type > APPLICATION_DATA) {
      throw new SSLProtocolException("the peer sent something that is not TLS, such as plain text");
    }
    if (in.size() < HEADER_BYTES) return 0;
    int length = HEADER_BYTES + Short.toUnsignedInt(in.getShort(3));
    if (length > MAX_BYTES) {
      throw new SSLProtocolException("a record of " + length + " bytes is longer than TLS allows");
    }
    return length <= in.size() ? length : 0;
  }

  static boolean isAlert(byte type) {
    return type == ALERT;
  }

  /**
   * Returns whether unwrapping a record might end output as well as input. A close_notify does so
   * in TLS 1.2, and with Conscrypt in TLS 1.3 too, where only its length gives it away.
   */
  boolean mayCloseOutput(byte type, int length) {
    if (closeSent) return false;
    if (!tls13) return isAlert(type);
    return nativeEngine && (length == HIDDEN_ALERT_BYTES || length == HIDDEN_ALERT_BYTES + 16);
  }

  boolean isFinished() {
    return finished;
  }

  boolean hasPeerClosed() {
    return peerClosed;
  }

  void begin() throws SSLException {
    engine.beginHandshake();
    if (engine.getUseClientMode()) advance(NEED_WRAP);
  }

  /** Consumes a record, and returns it in the kind of memory that the engine prefers. */
  ByteBuffer take(Input in, int length, Scratch.Buffers buffers) {
    ByteBuffer record = buffers.cipher(nativeEngine).limit(length);
    in.read(record, 0, length);
    return record;
  }

  /** Takes one whole record, adds its plaintext to a buffer, and sends what the engine answers. */
  void unwrap(ByteBuffer record, ByteBuffer plain) throws SSLException {
    byte type = record.get(0);
    if (type != APPLICATION_DATA) refuseRenegotiation(type);
    for (boolean stuck = false; record.hasRemaining(); ) {
      SSLEngineResult result = unwrapOnce(record, plain);
      // Conscrypt says CLOSED of every record once this side has ended its output.
      if (result.getStatus() == Status.CLOSED && engine.isInboundDone()) {
        // An answering close_notify stays in the engine, until it is true that nothing was lost.
        peerClosed = true;
        return;
      }
      if (result.getHandshakeStatus() != NOT_HANDSHAKING) advance(result.getHandshakeStatus());
      if (stuck && result.bytesConsumed() == 0) throw stuck(result);
      stuck = result.bytesConsumed() == 0;
    }
  }

  /** OpenSSL refuses a certificate before it encrypts, which the JDK takes for a bad record. */
  private SSLEngineResult unwrapOnce(ByteBuffer record, ByteBuffer plain) throws SSLException {
    try {
      return engine.unwrap(record, plain);
    } catch (SSLException e) {
      if (finished || !isAlert(record.get(0)) || record.limit() != HEADER_BYTES + 2) throw e;
      int alert = record.get(HEADER_BYTES + 1);
      if (!CERTIFICATE_ALERTS.contains(alert) || e.getCause() == null) throw e;
      throw new SSLException("the peer does not accept the certificate (alert " + alert + ")", e);
    }
  }

  /** After a false start, the peer's Finished comes when the engine has already said FINISHED. */
  private void refuseRenegotiation(byte type) throws SSLException {
    if (type == HANDSHAKE && finished && peerFinished) {
      throw new SSLProtocolException("the peer tried to renegotiate, which is not allowed");
    }
    peerFinished |= type == HANDSHAKE && peerChangedCipher;
    peerChangedCipher |= type == CHANGE_CIPHER_SPEC;
  }

  /** Runs tasks and sends messages until the engine needs input. */
  private void advance(HandshakeStatus first) throws SSLException {
    for (HandshakeStatus status = first; ; ) {
      if (status == NEED_TASK) {
        for (Runnable task; (task = engine.getDelegatedTask()) != null; ) task.run();
        // A task keeps its failure for the next wrap to throw.
        status = NEED_WRAP;
      } else if (status == NEED_WRAP || status == FINISHED) {
        if (status == FINISHED && !finished) {
          finished = true;
          tls13 = engine.getSession().getProtocol().equals("TLSv1.3");
        }
        SSLEngineResult result = sendPending();
        HandshakeStatus next = result.getHandshakeStatus();
        if (result.bytesProduced() == 0 && (next == status || next == NEED_WRAP)) return;
        status = next;
      } else {
        return;
      }
    }
  }

  private SSLEngineResult sendPending() throws SSLException {
    Scratch.Buffers buffers = scratch.take();
    try {
      ByteBuffer cipher = buffers.cipher(nativeEngine);
      SSLEngineResult result = engine.wrap(NOTHING, cipher);
      if (cipher.position() > 0) owner.send(cipher.flip());
      return result;
    } finally {
      scratch.give(buffers);
    }
  }

  /** Encrypts and sends all that remains in the plaintext buffer. */
  void wrap(Scratch.Buffers buffers) throws SSLException {
    ByteBuffer cipher = buffers.cipher(nativeEngine);
    while (buffers.plain.hasRemaining()) {
      if (cipher.remaining() < WRAP_ROOM) {
        owner.send(cipher.flip());
        cipher.clear();
      }
      SSLEngineResult result = engine.wrap(buffers.plain, cipher);
      if (result.bytesConsumed() == 0
          && (result.bytesProduced() == 0 || result.getStatus() == Status.CLOSED)
          && result.getHandshakeStatus() != FINISHED) {
        throw stuck(result);
      }
    }
    owner.send(cipher.flip());
  }

  private static SSLException stuck(SSLEngineResult result) {
    return new SSLException(
        "the engine takes no more ("
            + result.getStatus()
            + ", "
            + result.getHandshakeStatus()
            + ")");
  }

  /** Sends close_notify, once. */
  void sendClose() {
    if (!closeSent) engine.closeOutbound();
    sendAlert();
  }

  /** Sends the alert that the engine has ready, if any, as the last thing. */
  void sendAlert() {
    if (closeSent) return;
    closeSent = true;
    try {
      SSLEngineResult result;
      do {
        result = sendPending();
      } while (result.bytesProduced() > 0 && !engine.isOutboundDone());
    } catch (SSLException _) {
      // The engine repeats a failure that has been dealt with, and has nothing left to send.
    }
  }

  /** Frees a native engine's memory. The JDK's would forget the session, and has none to free. */
  void release() {
    if (!nativeEngine) return;
    try {
      engine.closeOutbound();
      engine.closeInbound();
    } catch (SSLException _) {
      // It objects to a missing close_notify, which has been reported as truncation.
    }
  }
}
