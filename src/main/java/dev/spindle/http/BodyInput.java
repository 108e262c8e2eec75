package dev.spindle.http;

import dev.spindle.buffer.Input;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A request's body for the handler's fiber. It holds no bytes: they go straight to the caller. */
final class BodyInput extends InputStream implements RequestBody.Reader {
  final Exchange exchange;
  private byte @Nullable [] target;
  private int offset;
  private int room;
  private boolean forwarding;
  private long taken;
  private boolean complete;
  private boolean cancelled;

  BodyInput(Exchange exchange) {
    this.exchange = exchange;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] into, int from, int length) throws IOException {
    Objects.checkFromIndexSize(from, length, into.length);
    SessionFiber fiber = exchange.session.fiber();
    if (length == 0) return 0;
    target = into;
    offset = from;
    room = length;
    await(fiber);
    return taken > 0 ? (int) taken : -1;
  }

  /** Into its own reply, the loop moves the bytes with no copy and no switch. */
  @Override
  public long transferTo(OutputStream out) throws IOException {
    if (!(out instanceof BodyOutput own) || own.exchange != exchange) return super.transferTo(out);
    SessionFiber fiber = exchange.session.fiber();
    forwarding = true;
    await(fiber);
    return taken;
  }

  private void await(SessionFiber fiber) throws IOException {
    taken = 0;
    try {
      if (!isSatisfied()) fiber.awaitBody(exchange, this::isSatisfied);
    } finally {
      target = null;
      forwarding = false;
    }
    if (!cancelled) return;
    exchange.checkNotAborted();
    throw new IOException("the rest of the body was discarded when the reply ended");
  }

  private boolean isSatisfied() {
    return complete || cancelled || (taken > 0 && !forwarding);
  }

  @Override
  public boolean isReady() {
    return forwarding ? exchange.connection().isWritable() : target != null && room > 0;
  }

  @Override
  public void take(Input in, int count) {
    if (target == null) {
      exchange.write(in, count);
      taken += count;
      return;
    }
    int copied = in.read(target, offset, Math.min(room, count));
    offset += copied;
    room -= copied;
    taken += copied;
    exchange.session.wake();
  }

  @Override
  public void end() {
    complete = true;
    exchange.session.wake();
  }

  @Override
  public boolean outlastsReply() {
    return false;
  }

  @Override
  public void cancel() {
    cancelled = true;
  }
}
