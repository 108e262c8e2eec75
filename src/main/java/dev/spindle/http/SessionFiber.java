package dev.spindle.http;

import dev.spindle.buffer.Input;
import dev.spindle.fiber.Fiber;
import dev.spindle.fiber.Fibers;
import dev.spindle.net.Connection;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The one fiber that runs a connection's handler, and its waits. The loop hands it a request, and
 * it takes those pipelined behind that one itself, so a batch costs one switch. It ends with its
 * session.
 */
final class SessionFiber implements Connection.InputReader<Boolean> {
  private static final byte[] EMPTY = {};

  private final Session session;
  private @Nullable Thread thread;
  private @Nullable Exchange handed;
  private boolean parked;

  // These belong to the request that is being handled.
  private @Nullable BodyInput input;
  private boolean endsOnReturn;
  private byte @Nullable [] whole;

  SessionFiber(Session session) {
    this.session = session;
    Fibers.spawn(session.loop, this::serve);
  }

  private void serve() {
    thread = Thread.currentThread();
    Fiber<?> self = Fiber.current();
    try {
      while (!session.isStopped() && !self.isCancelled()) {
        // An interrupt that was meant for one request must not reach the next.
        Thread.interrupted();
        if (!serveOne()) park();
      }
      session.close();
    } catch (Throwable t) {
      session.reset(t);
    }
  }

  private boolean serveOne() throws IOException {
    if (handed == null && session.mayPull()) session.connection.readHeld(this);
    Exchange exchange = handed;
    handed = null;
    if (exchange == null) return session.isStopped();
    if (!exchange.over) session.run(exchange);
    if (endsOnReturn && exchange.isOpen()) exchange.guard(exchange::end);
    endsOnReturn = false;
    input = null;
    return true;
  }

  @Override
  public Boolean read(Input in) {
    handed = session.nextHeld(in);
    return handed != null;
  }

  void hand(Exchange exchange) {
    handed = exchange;
    wake();
  }

  boolean isCurrent() {
    return Thread.currentThread() == thread;
  }

  /** The loop and the fiber take turns, so nothing can come between a check and this. */
  private void park() {
    parked = true;
    LockSupport.park(this);
    parked = false;
  }

  void wake() {
    if (!parked) return;
    parked = false;
    LockSupport.unpark(thread);
  }

  /** Feeds the body's reader, first from what is held and then from the loop, until satisfied. */
  void awaitBody(Exchange exchange, BooleanSupplier satisfied) throws IOException {
    while (true) {
      if (session.mayPull()) session.connection.readHeld(in -> feed(exchange, in));
      if (satisfied.getAsBoolean()) return;
      exchange.checkNotAborted();
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("the wait for a request's body was interrupted");
      }
      session.release();
      park();
    }
  }

  private boolean feed(Exchange exchange, Input in) {
    boolean wanted = true;
    while (wanted && !in.isEmpty()) wanted = session.feed(exchange, in);
    return wanted;
  }

  void awaitRoom(Exchange exchange) {
    while (exchange.isOpen() && !session.connection.isWritable()) {
      if (!Thread.currentThread().isInterrupted()) park();
      else exchange.refuse(new HttpException(500, "the handler was interrupted"));
    }
  }

  byte[] readWhole(Exchange exchange) throws IOException {
    if (exchange.contentLength == 0) return EMPTY;
    whole = null;
    exchange.readBody(bytes -> {
      whole = bytes;
      wake();
    });
    awaitBody(exchange, () -> whole != null);
    byte[] bytes = whole;
    whole = null;
    return bytes == null ? EMPTY : bytes;
  }

  InputStream input(Exchange exchange) {
    if (exchange.contentLength == 0) return InputStream.nullInputStream();
    if (input != null && input.exchange == exchange) return input;
    BodyInput stream = new BodyInput(exchange);
    exchange.read(stream);
    input = stream;
    return stream;
  }

  OutputStream output(Exchange exchange) {
    if (!exchange.hasBegun() && exchange.isOpen()) {
      throw new IllegalStateException("call begin before asking for a reply's output");
    }
    endsOnReturn |= !exchange.over;
    return new BodyOutput(exchange);
  }
}
