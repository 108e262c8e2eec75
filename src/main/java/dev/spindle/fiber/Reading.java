package dev.spindle.fiber;

import dev.spindle.buffer.Input;
import dev.spindle.codec.Decoder;
import dev.spindle.loop.Timer;
import dev.spindle.net.Connection;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A connection's blocking reads. A read that has to wait is done inside onData, straight from the
 * loop's buffer. Input that nobody is waiting for stays with the connection and pauses it.
 */
@SuppressWarnings("serial") // See Wait.
final class Reading extends Direction implements Connection.InputReader<Boolean> {
  volatile long timeoutNanos = Long.MAX_VALUE;

  // The call: into a byte[] or a Transfer, through a decoder, or else only until there is input.
  private @Nullable Object sink;
  private int offset;
  private int count;
  private @Nullable Decoder<?> decoder;
  private @Nullable Object message;
  private boolean onlyLooking;

  private @Nullable Input offered;
  private @Nullable Tail tail;
  private @Nullable Timer timer;
  private boolean timedOut;

  /** What was unread at the end of input, which the connection does not keep. */
  private static final class Tail extends Input {
    Tail(byte[] rest) {
      super(ByteBuffer.wrap(rest));
      end = rest.length;
    }

    Input lend() {
      borrower = Thread.currentThread();
      return this;
    }
  }

  Reading(Link link) {
    super(link);
  }

  int read(byte[] into, int from, int length) throws IOException {
    lock();
    try {
      sink = into;
      offset = from;
      count = length;
      if (!await()) throw interruptedIo();
      return count;
    } finally {
      sink = null;
      unlock();
    }
  }

  @SuppressWarnings("unchecked") // The message came from this decoder.
  <T> @Nullable T read(Decoder<T> through) throws IOException {
    lock();
    try {
      decoder = Objects.requireNonNull(through);
      if (!await()) throw interruptedIo();
      return (T) message;
    } finally {
      decoder = null;
      message = null;
      unlock();
    }
  }

  long transferTo(Link target) throws IOException {
    lock();
    try {
      Transfer transfer = new Transfer(target);
      sink = transfer;
      return transfer.run(this);
    } finally {
      sink = null;
      unlock();
    }
  }

  /** Returns how many bytes have arrived unread, without waiting for more. */
  int available() throws IOException {
    lock();
    try {
      onlyLooking = true;
      if (!await()) throw interruptedIo();
      return Math.max(count, 0);
    } finally {
      onlyLooking = false;
      unlock();
    }
  }

  /**
   * After an {@link #await} that takes no bytes for the caller: the bytes there are, or -1 at the
   * end.
   */
  int found() {
    return count;
  }

  /** Lends the unread input, wherever it is. */
  boolean lendTo(Connection.InputReader<Boolean> reader) throws IOException {
    if (offered != null) return reader.read(offered);
    return tail != null ? reader.read(tail.lend()) : connection.readHeld(reader);
  }

  @Override
  boolean attempt() throws IOException {
    link.check();
    if (lendTo(this)) return true;
    link.checkNotClosed();
    if (timedOut) {
      throw new SocketTimeoutException(
          "a read from the " + connection + " took over " + timeoutNanos / 1_000_000 + " ms");
    }
    return false;
  }

  @Override
  public Boolean read(Input in) throws IOException {
    boolean ended = tail != null;
    if (decoder != null) {
      // The user's decoder may park, and the loop must not lend the same input meanwhile.
      if (offered == null && !ended && !in.isEmpty()) connection.pause();
      message = decoder.next(connection, in, ended);
      return message != null || ended;
    }
    if (sink instanceof Transfer transfer && !in.isEmpty()) {
      if (!transfer.pass(in)) {
        count = in.size();
        return true;
      }
      if (isPending()) restartTimeout();
    }
    if (in.isEmpty()) {
      if (!ended && !onlyLooking) return false;
      count = -1;
      return true;
    }
    count = sink instanceof byte[] array ? in.read(array, offset, count) : in.size();
    return true;
  }

  @Override
  void enlist() {
    connection.resume();
    restartTimeout();
  }

  private void restartTimeout() {
    timedOut = false;
    long nanos = timeoutNanos;
    if (nanos == Long.MAX_VALUE) withdraw();
    else if (timer == null) timer = loop.after(Duration.ofNanos(nanos), this::expire);
    else timer.reset(Duration.ofNanos(nanos));
  }

  @Override
  void withdraw() {
    if (timer != null) timer.cancel();
  }

  private void expire() {
    timedOut = true;
    retry();
    timedOut = false;
  }

  void offer(Input in) {
    offered = in;
    retry();
    offered = null;
    if (!isPending() && !in.isEmpty()) connection.pause();
  }

  void end(Input rest) {
    tail = new Tail(rest.readBytes());
    retry();
  }
}
