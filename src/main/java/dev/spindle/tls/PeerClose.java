package dev.spindle.tls;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Decides when an established connection acts on its peer's close. The loop's thread only; its
 * transport cancels it.
 *
 * <p>Most engines cannot send once they have read a close_notify. So a last record that may be one
 * is held back while replies are owed. It is never believed before the engine has checked it.
 */
final class PeerClose {
  /** How long the peer's close waits, after the last write, for a reply from a timer or thread. */
  private static final Duration LATE_REPLY = Duration.ofSeconds(1);

  /** How long a record that may be ordinary data waits for the FIN that would show it is not. */
  private static final Duration DOUBT = Duration.ofMillis(25);

  private final TlsTransport transport;
  private final Loop loop;
  private @Nullable Timer timer;
  private byte @Nullable [] heldRecord;
  private boolean innerEnded;

  /** Whether anything has been written since plaintext was last passed on. */
  boolean answered = true;

  PeerClose(TlsTransport transport, Loop loop) {
    this.transport = transport;
    this.loop = loop;
  }

  /** Consumes the last record of an input, which may be a close, if replies could be lost by it. */
  boolean hold(Input in, boolean undelivered) {
    if (!undelivered && !transport.hasWorkLeft() && !waitsForReply(Records.isAlert(in.get(0)))) {
      return false;
    }
    heldRecord = in.readBytes();
    return true;
  }

  boolean isHolding() {
    return heldRecord != null;
  }

  /** Returns the record that was held, if any, for the engine to read now. */
  byte @Nullable [] letGo() {
    byte[] record = heldRecord;
    heldRecord = null;
    if (record != null) cancel();
    return record;
  }

  /** The connection under TLS has had its FIN. */
  void innerEnded() {
    innerEnded = true;
    plan();
  }

  /** In doubt, a request that follows a reply must not be delayed. */
  private boolean waitsForReply(boolean surelyClosing) {
    return transport.mayReplyLate() && (surelyClosing || !answered);
  }

  private boolean isSurelyClosing() {
    return innerEnded || (heldRecord != null && Records.isAlert(heldRecord[0]));
  }

  /** Sets when to act, if a close is waiting. This is called whenever the connection settles. */
  void plan() {
    if ((heldRecord == null && !innerEnded) || transport.isInputOver()) return;
    boolean sure = isSurelyClosing();
    boolean busy = transport.hasWorkLeft();
    if (sure && busy) return;
    if (!busy && !waitsForReply(sure)) actIn(Duration.ZERO);
    else if (sure) actIn(LATE_REPLY);
    else if (timer == null || !timer.isPending()) actIn(DOUBT);
  }

  private void actIn(Duration delay) {
    if (timer == null) timer = loop.after(delay, this::act);
    else timer.reset(delay);
  }

  private void act() {
    if (transport.isInputOver()) return;
    if (isSurelyClosing() ? transport.hasWorkLeft() : !transport.takesInput()) cancel();
    else if (heldRecord != null) transport.read(null);
    else if (innerEnded) transport.endedWithoutNotice();
  }

  void cancel() {
    if (timer != null) timer.cancel();
    timer = null;
  }
}
