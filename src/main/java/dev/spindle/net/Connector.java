package dev.spindle.net;

import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import dev.spindle.loop.Watch;
import dev.spindle.loop.Workers;
import dev.spindle.loop.hook.Nanos;
import dev.spindle.sys.Address;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.Errno;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Establishes an outgoing connection: looks its name up off the loop, and tries each address. */
final class Connector {
  private static final long UNIX_RETRY_NANOS = 5_000_000;

  /** Look-ups have threads of their own, so that a slow name server cannot starve other work. */
  private static final class Resolver {
    static final Workers POOL = new Workers("spindle-resolver", 16, 16_384);
  }

  private final Connection connection;
  private final SocketTransport transport;
  private final Loop loop;
  private final Address target;
  private final long deadline;
  private final Timer timer;
  private final ArrayDeque<Address> untried = new ArrayDeque<>();
  private final List<String> failures = new ArrayList<>();
  private @Nullable CompletableFuture<List<Address>> lookUp;
  private @Nullable Throwable lastCause;
  private @Nullable Watch watch;
  private Address current;
  private int fd = -1;

  private Connector(Connection connection, SocketTransport transport, Address target) {
    this.connection = connection;
    this.transport = transport;
    this.target = target;
    current = target;
    loop = connection.hub.loop;
    deadline = Nanos.plus(loop.now(), connection.options.connectNanos);
    timer = loop.after(Options.NEVER, this::timeUp);
  }

  static Connection connect(Hub hub, Address target, Options options) {
    SocketTransport transport = new SocketTransport(target);
    Connector connector = new Connector(new Connection(hub, options, transport), transport, target);
    transport.extras().connector = connector;
    if (target.family() == Address.Family.UNRESOLVED) {
      connector.resolve();
    } else {
      connector.untried.add(target);
      connector.tryNext();
    }
    return connector.connection;
  }

  private void resolve() {
    timer.resetAt(deadline);
    lookUp = Resolver.POOL.submit(target::resolve);
    loop.await(
        lookUp,
        (addresses, failure) -> {
          if (lookUp == null) return;
          lookUp = null;
          if (addresses != null) untried.addAll(addresses);
          else note("cannot look up " + target.host() + " (" + failure + ")", failure);
          tryNext();
        });
  }

  private void tryNext() {
    closeAttempt();
    while (!untried.isEmpty()) {
      // Each address gets an equal share of the time left, so that a silent one cannot take it all.
      long now = loop.now();
      timer.resetAt(now + (deadline - now) / untried.size());
      current = untried.remove();
      try {
        attempt();
        return;
      } catch (SysException e) {
        closeAttempt();
        if (e.errno() == Errno.EAGAIN
            && current.family() == Address.Family.UNIX
            && now < deadline) {
          // The listener's backlog is full. Nothing is in progress, and no event will come.
          untried.addFirst(current);
          timer.resetAt(Math.min(now + UNIX_RETRY_NANOS, deadline));
          return;
        }
        note(e);
      }
    }
    String message =
        (current.equals(target) && failures.size() == 1 && lastCause instanceof SysException
                ? ""
                : "cannot connect to " + target + ": ")
            + String.join("; ", failures);
    connection.lifecycle.abort(
        new ConnectionException(CloseReason.CONNECT_FAILED, message, lastCause));
  }

  private void attempt() throws SysException {
    fd = Sockets.socket(current.family(), Sockets.STREAM | Sockets.NONBLOCK);
    connection.options.applyTo(fd, current.family(), Sockets.STREAM);
    // A socket reports HUP until connect has been called, so the watch comes second.
    if (Sockets.connect(fd, current)) connected();
    else watch = loop.watch(fd, Epoll.OUT, events -> finish());
  }

  private void finish() {
    try {
      Sockets.finishConnect(fd, current);
      connected();
    } catch (SysException e) {
      if (e.errno() == Errno.ECONNRESET || e.errno() == Errno.EPIPE) {
        // It was established, and reset before the loop looked. The peer's words can still be read.
        succeed();
        transport.sendFailed(e);
      } else {
        note(e);
        tryNext();
      }
    }
  }

  /** If nobody listens on a local port, the kernel may pick it as the source, and join the two. */
  private void connected() throws SysException {
    if (current.family() != Address.Family.UNIX) {
      Address local = Sockets.localAddress(fd);
      if (local.port() == current.port() && local.equals(Sockets.remoteAddress(fd))) {
        throw new SysException("connect to " + current, "connect", Errno.ECONNREFUSED.number());
      }
    }
    succeed();
  }

  private void succeed() {
    int connected = fd;
    fd = -1;
    cancel();
    transport.open(connected, current);
  }

  private void timeUp() {
    String limit = " (the limit is " + Deadlines.text(connection.options.connectNanos) + ")";
    if (lookUp != null) note("looking up the name timed out" + limit, null);
    else if (fd >= 0) note(current + " did not answer in time" + limit, null);
    tryNext();
  }

  private void note(SysException e) {
    note(String.valueOf(e.during("connect to " + current).getMessage()), e);
  }

  private void note(String failure, @Nullable Throwable cause) {
    failures.add(failure);
    lastCause = cause;
  }

  void cancel() {
    transport.extras().connector = null;
    timer.cancel();
    if (lookUp != null) lookUp.cancel(false);
    lookUp = null;
    closeAttempt();
  }

  private void closeAttempt() {
    if (watch != null) watch.close();
    watch = null;
    // The kernel may have connected already, and its peer must not see an empty stream end cleanly.
    if (fd >= 0) SocketTransport.reset(fd);
    fd = -1;
  }
}
