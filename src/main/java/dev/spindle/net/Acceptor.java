package dev.spindle.net;

import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import dev.spindle.loop.Watch;
import dev.spindle.loop.pulse.Tally;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes connections from a listening socket on one loop, and rides out shortages. */
final class Acceptor implements Watch.Callback {
  private static final int PER_TURN = 64;

  /** A queue holds one more than net.core.somaxconn, which busy hosts raise to 65,535. */
  private static final int BACKLOG = 65_536;

  private static final Duration RETRY = Duration.ofMillis(50);

  private final Loop loop;
  private final BoundSocket socket;
  private final Consumer<Sockets.Accepted> sink;
  private final Throttle reports = new Throttle();
  private @Nullable Watch watch;
  private @Nullable Timer retry;
  private boolean stopped;

  Acceptor(Loop loop, BoundSocket socket, Consumer<Sockets.Accepted> sink) {
    this.loop = loop;
    this.socket = socket;
    this.sink = sink;
  }

  void start() {
    if (stopped) return;
    try {
      // Of the processes that share a listener, this wakes one and not all.
      watch = loop.watch(socket.descriptor(), Epoll.IN | Epoll.EXCLUSIVE, this);
    } catch (SysException e) {
      rest(e);
    }
  }

  @Override
  public void ready(int events) {
    accept(PER_TURN);
  }

  /** Takes those that are waiting, whom closing the socket would reset. */
  void acceptBacklog() {
    accept(BACKLOG);
  }

  private void accept(int budget) {
    int failuresInARow = 0;
    for (int i = 0; i < budget && !stopped; i++) {
      try {
        Sockets.Accepted accepted = socket.accept();
        if (accepted == null) return;
        failuresInARow = 0;
        Hub hub = Hub.existing(loop);
        hub.tally.beat();
        sink.accept(accepted);
      } catch (SysException e) {
        // A sandbox gives the same errors, but leaves the connection in the queue.
        if (concernsOneConnection(e) && ++failuresInARow < PER_TURN) continue;
        rest(e);
        return;
      } catch (RuntimeException | Error e) {
        // Were this to reach the loop, it would close the watch, and the server would go deaf.
        rest(e);
        return;
      }
    }
  }

  private static boolean concernsOneConnection(SysException e) {
    return switch (e.errno()) {
      case ECONNABORTED,
          EPERM,
          ENETDOWN,
          EPROTO,
          ENOPROTOOPT,
          EHOSTDOWN,
          ENONET,
          EHOSTUNREACH,
          EOPNOTSUPP,
          ENETUNREACH ->
          true;
      default -> false;
    };
  }

  /** A shortage leaves the connection in the queue, so the socket would be ready for ever. */
  private void rest(Throwable cause) {
    unwatch();
    Hub.existing(loop).tally.add(Tally.ACCEPT_PAUSES, 1);
    retry = loop.after(RETRY, this::start);
    if (cause instanceof SysException failed) {
      report(failed.during("accept on " + socket.address()).getMessage() + "; trying again", null);
    } else {
      report("accepting on " + socket.address() + " failed; trying again", cause);
    }
  }

  /** Reports now and then, since the same trouble may come with every client. */
  void report(String problem, @Nullable Throwable cause) {
    if (reports.admits(loop)) loop.report(problem, cause);
  }

  void stop() {
    stopped = true;
    unwatch();
  }

  private void unwatch() {
    if (watch != null) watch.close();
    watch = null;
    if (retry != null) retry.cancel();
  }
}
