package dev.spindle.http;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import dev.spindle.net.Holding;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * HTTP on one connection, in either style: one exchange at a time, so replies keep their order.
 * Input that cannot be taken yet stays in the paused connection. The loop and its fibers only.
 */
final class Session implements Handler {
  /** In a drain, how long an idle connection waits for a request that is already on its way. */
  private static final Duration LAST_CALL = Duration.ofMillis(250);

  /** A head up to this size is no more than its connection costs anyway. */
  private static final int SMALL_HEAD_BYTES = 1024;

  final Connection connection;
  final Loop loop;
  final HttpLimits limits;
  final HeadWriter writer;
  private final HttpHandler handler;
  private final HeadReader heads;
  private final Timeouts timeouts;
  private final @Nullable SessionFiber fiber;

  /** Not set for an exchange that a callback finishes at once, which spares a GC barrier. */
  private @Nullable Exchange current;

  /** Made for the first long head that outlasts its callback. */
  private @Nullable Holding head;

  /** Moves whenever a timeout should start again. */
  int progress;

  private boolean paused;
  private boolean feeding;
  private boolean inputEnded;
  private boolean draining;
  private boolean stopped;

  Session(Connection connection, HttpLimits limits, HttpHandler handler, boolean onFiber) {
    this.connection = connection;
    this.limits = limits;
    this.handler = handler;
    loop = connection.loop();
    writer = HeadWriter.of(loop);
    heads = new HeadReader(limits);
    fiber = onFiber ? new SessionFiber(this) : null;
    timeouts = new Timeouts(this);
  }

  static HttpException truncated() {
    return new HttpException(400, "the request ended before it was complete");
  }

  @Override
  public void onData(Connection from, Input in) {
    if (stopped) throw new IllegalStateException("an upgraded connection was given no handler");
    Exchange exchange = current;
    if (exchange != null) {
      feeding = true;
      if (!feed(exchange, in)) hold();
      feeding = false;
    } else if (!connection.isWritable()) {
      // Replies from timers and fibers have no cause that a full connection could suspend.
      hold();
    } else if ((exchange = next(in)) != null) {
      if (fiber != null) fiber.hand(exchange);
      else run(exchange);
    }
  }

  /** Takes the next request from an input that is not empty, if its head is all there. */
  private @Nullable Exchange next(Input in) {
    Exchange exchange = new Exchange(this);
    try {
      if (!heads.read(in, exchange)) return null;
    } catch (HttpException e) {
      exchange.refuse(e);
      return null;
    }
    progress++;
    if (exchange.contentLength != 0) exchange.body = new RequestBody(exchange, this);
    if (fiber != null) keep(exchange);
    return exchange;
  }

  private void keep(Exchange exchange) {
    current = exchange;
    if (exchange.bytes.length <= SMALL_HEAD_BYTES || stopped) return;
    if (head == null) head = new Holding(connection);
    head.hold(exchange.bytes.length);
  }

  /** Returns whether the fiber may read held input. A callback can be parked with it on loan. */
  boolean mayPull() {
    return !feeding && !stopped;
  }

  /** Returns the next of the requests that are already held, for a fiber that is free. */
  @Nullable Exchange nextHeld(Input in) {
    return current == null && !in.isEmpty() && connection.isWritable() ? next(in) : null;
  }

  void run(Exchange exchange) {
    try {
      handler.handle(exchange);
      // An empty body ends here, so that the requests behind it need not wait for a task.
      if (exchange.body != null) exchange.body.tellEnd();
    } catch (Throwable t) {
      exchange.fail(t);
    }
    if (!exchange.over) keep(exchange);
  }

  /** Passes on a piece of the body. Returns false if none is wanted now. */
  boolean feed(Exchange exchange, Input in) {
    RequestBody body = exchange.body;
    if (exchange.over || body == null || !body.wantsBytes()) return false;
    try {
      body.take(in);
    } catch (Throwable t) {
      exchange.fail(t);
    }
    return true;
  }

  private void hold() {
    paused = true;
    connection.pause();
    if (!connection.isOpen()) connection.abort();
  }

  /** No reply can reach the client, so the requests that are held back are given up. */
  @Override
  public void onBroken(Connection from, ConnectionException failure) {
    if (paused) connection.abort();
  }

  /** Has held input offered again, because something may now take it. */
  void release() {
    if (!paused) return;
    paused = false;
    connection.resume();
  }

  /** In a drain, the requests that have already arrived are still answered. */
  boolean isLastReply(Exchange exchange) {
    if (!draining) return false;
    boolean bodyArrived = exchange.body == null || exchange.body.hasArrived();
    return !(bodyArrived && (paused || heads.hasMore()));
  }

  void finished(boolean last) {
    current = null;
    // The requests of a batch share one array.
    if (head != null && !heads.hasMore()) head.release();
    if (last || inputEnded) {
      close();
      return;
    }
    release();
    if (draining) closeIfIdleSoon();
  }

  void refuse(HttpException refusal) {
    (current == null ? new Exchange(this) : current).refuse(refusal);
  }

  void close() {
    if (stopped) return;
    stop();
    connection.close();
  }

  void reset(Throwable cause) {
    stop();
    connection.fail(cause);
  }

  void handOver() {
    current = null;
    stop();
    release();
    connection.handOver();
  }

  private void stop() {
    stopped = true;
    if (head != null) head.release();
    timeouts.cancel();
    wake();
  }

  boolean isStopped() {
    return stopped;
  }

  boolean hasInputEnded() {
    return inputEnded;
  }

  Timeouts.Wait waitingFor() {
    // Output that is stuck holds input back, and has the connection's own stall timeout.
    if (connection.queuedBytes() > 0) return Timeouts.Wait.NOTHING;
    Exchange exchange = current;
    if (exchange == null) return heads.isInsideHead() ? Timeouts.Wait.HEAD : Timeouts.Wait.REQUEST;
    if (exchange.body != null && exchange.body.wantsBytes()) {
      // A body that is passed on to a slow connection is not itself slow.
      return connection.isSuspended() ? Timeouts.Wait.NOTHING : Timeouts.Wait.BODY;
    }
    return exchange.hasBegun() ? Timeouts.Wait.NOTHING : Timeouts.Wait.REPLY;
  }

  SessionFiber fiber() {
    if (fiber == null || !fiber.isCurrent()) {
      throw new IllegalStateException(
          "only a handler's own fiber may block: use Http.serveOnFiber, or readBody and streamBody");
    }
    return fiber;
  }

  void awaitRoom(Exchange exchange) {
    if (fiber != null && fiber.isCurrent()) fiber.awaitRoom(exchange);
  }

  void wake() {
    if (fiber != null) fiber.wake();
  }

  @Override
  public void onEnd(Connection from, Input rest) {
    inputEnded = true;
    Exchange exchange = current;
    if (exchange == null && heads.isInsideHead()) {
      Exchange cutOff = new Exchange(this);
      cutOff.refuse(heads.faultOf(rest, cutOff));
    } else if (exchange == null) {
      connection.close();
    } else if (exchange.body != null && !exchange.body.hasArrived()) {
      // A handler that has not asked for the body may still answer without it.
      if (exchange.body.hasReader() || exchange.body.wantsBytes()) refuse(truncated());
    }
  }

  @Override
  public void onDrain(Connection from) {
    release();
    wake();
    Exchange exchange = current;
    if (exchange != null && exchange.onDrain != null && exchange.isOpen()) {
      exchange.guard(exchange.onDrain);
    }
  }

  @Override
  public void onShutdown(Connection from) {
    draining = true;
    closeIfIdleSoon();
  }

  private void closeIfIdleSoon() {
    int seen = progress;
    loop.after(
        LAST_CALL,
        () -> {
          if (stopped || progress != seen || current != null || heads.isInsideHead()) return;
          // Requests may be held behind output that the client has yet to take.
          if (connection.isWritable()) close();
          else closeIfIdleSoon();
        });
  }

  @Override
  public void onClose(Connection from, @Nullable ConnectionException failure) {
    stop();
    Exchange exchange = current;
    current = null;
    if (exchange != null) {
      exchange.lost(failure != null ? failure : new IOException("the " + from + " has closed"));
    }
    Handler.super.onClose(from, failure);
  }
}
