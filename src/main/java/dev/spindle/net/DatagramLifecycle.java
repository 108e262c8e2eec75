package dev.spindle.net;

import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import dev.spindle.loop.Watch;
import dev.spindle.loop.hook.Nanos;
import dev.spindle.loop.pulse.Origin;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.Errno;
import dev.spindle.sys.SysException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Takes an endpoint from open to closed: its events, its timer and every one of its callbacks. */
final class DatagramLifecycle {
  private static final long WATCH_RETRY_NANOS = 50_000_000;
  private static final long NEVER = Long.MAX_VALUE;

  /** Stands in until the user gives a handler, so that failed sends are still reported. */
  private static final DatagramHandler NONE = datagram -> {};

  final CompletableFuture<Void> finished = new CompletableFuture<>();
  DatagramHandler handler = NONE;
  @Nullable Origin origin;

  private final DatagramEndpoint endpoint;
  private final Loop loop;
  private final Runnable settle = this::settle;
  private final Watch.Callback onReady = this::ready;
  private final Throttle failureReports = new Throttle();
  private final Throttle throwReports = new Throttle();
  private @Nullable Watch watch;
  private @Nullable Timer timer;
  private @Nullable SysException failure;
  private long wakeAt = NEVER;
  private long closeBy = NEVER;
  private boolean scheduled;
  private boolean closing;
  private boolean released;
  private boolean closeTold;

  DatagramLifecycle(DatagramEndpoint endpoint) {
    this.endpoint = endpoint;
    loop = endpoint.loop();
  }

  boolean isClosing() {
    return closing;
  }

  boolean isReleased() {
    return released;
  }

  void report(SysException problem) {
    if (failureReports.admits(loop)) loop.report(endpoint + ": " + problem.getMessage(), null);
  }

  void close() {
    closing = true;
    endpoint.outbound.retry(true);
    closeBy = Nanos.plus(loop.now(), endpoint.options.lingerNanos);
    if (endpoint.outbound.isEmpty()) release();
    else wakeAt(closeBy);
    schedule();
  }

  void closeWithLoop() {
    closing = true;
    endpoint.outbound.retry(true);
    release();
    settle();
  }

  private void release() {
    if (released) return;
    if (!endpoint.outbound.isEmpty()) {
      String attempt = "send the last " + endpoint.outbound.queued() + " bytes before closing";
      failed(new SysException(attempt, "sendmmsg", Errno.ETIMEDOUT.number()));
      endpoint.outbound.dropAll();
    }
    watchFor(0);
    if (timer != null) timer.cancel();
    endpoint.closeSocket();
    released = true;
  }

  @SuppressWarnings("ReferenceEquality") // NONE is a sentinel.
  boolean isReadyForInput() {
    return !closing && handler != NONE;
  }

  /** Returns whether another failure would be told, and so is worth describing. */
  boolean wantsFailure() {
    return failure == null;
  }

  void failed(SysException cause) {
    if (failure == null) failure = cause;
    schedule();
  }

  void handlerThrew(Throwable thrown) {
    if (!throwReports.admits(loop)) return;
    if (origin != null) origin.addTo(thrown);
    loop.report("the handler of the " + endpoint + " threw", thrown);
  }

  /** Has it settle at the end of this turn. */
  void schedule() {
    if (scheduled || closeTold) return;
    scheduled = true;
    loop.defer(settle);
  }

  /** Has it retry and settle in a later turn, no later than this time. */
  void wakeAt(long nanos) {
    if (nanos >= wakeAt || released) return;
    wakeAt = nanos;
    if (timer == null) timer = loop.after(Duration.ZERO, this::wake);
    timer.resetAt(nanos);
  }

  private void wake() {
    wakeAt = NEVER;
    endpoint.outbound.retry(false);
    if (loop.now() >= closeBy) release();
    else wakeAt(closeBy);
    settle();
  }

  /** The bits say only when to try. What the system call returns decides. */
  private void ready(int events) {
    if (events != Epoll.IN) endpoint.outbound.flushShared();
    if (events != Epoll.OUT && endpoint.inbound.isFlowing()) endpoint.inbound.read();
    settle();
  }

  /** Does all that is due. Every callback is made from here, and so never from a user's call. */
  private void settle() {
    if (closeTold) return;
    scheduled = true;
    try {
      endpoint.inbound.deliver();
      endpoint.outbound.flush();
    } finally {
      scheduled = false;
    }
    if (closing && endpoint.outbound.isEmpty()) release();
    boolean last = released;
    SysException told = failure;
    failure = null;
    try {
      if (told != null) handler.onError(endpoint, told);
    } catch (Throwable t) {
      handlerThrew(t);
    }
    try {
      if (last) finish();
      else if (endpoint.outbound.takeDrain() && !closing) handler.onDrain(endpoint);
    } catch (Throwable t) {
      handlerThrew(t);
    }
    if (released) return;
    // One that is paused must not go on watching, or it could take the wake-up of another loop.
    int reading = endpoint.inbound.isFlowing() ? Epoll.IN : 0;
    watchFor(reading | (endpoint.outbound.wantsRoom() ? Epoll.OUT : 0));
  }

  private void finish() throws Exception {
    closeTold = true;
    endpoint.hub.endpoints.remove(endpoint);
    try {
      handler.onClose(endpoint);
    } finally {
      finished.complete(null);
    }
  }

  private int watched() {
    return watch == null ? 0 : watch.events() & ~Epoll.EXCLUSIVE;
  }

  /** An exclusive watch cannot be modified, and one with no events would still report ERR. */
  private void watchFor(int events) {
    if (events == watched()) return;
    if (watch != null) watch.close();
    watch = null;
    if (events == 0) return;
    try {
      // Of the loops that share a socket, one is enough for a datagram, but all must hear of room.
      watch =
          loop.watch(
              endpoint.fd(), events == Epoll.IN ? events | Epoll.EXCLUSIVE : events, onReady);
    } catch (SysException e) {
      report(e);
      wakeAt(loop.now() + WATCH_RETRY_NANOS);
    }
  }
}
