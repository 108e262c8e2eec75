package dev.spindle.process;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import dev.spindle.net.UnixSockets;
import dev.spindle.sys.SysException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A worker process as its master sees it, and the other end of its {@link MasterLink}. It belongs
 * to the master's loop, and kills a process that takes too long to start or to stop.
 */
final class Worker implements Handler {
  /** Hears what becomes of a worker. */
  interface Observer {
    void ready(Worker worker);

    /** It will take no more work, or never will. This may come more than once. */
    void lost(Worker worker, String why);

    void exited(Worker worker);
  }

  final Process process;
  private final Loop loop;
  private final Observer observer;
  private final Duration stopTimeout;
  private final Timer deadline;
  private @Nullable Connection link;
  private boolean retired;

  Worker(Loop loop, Process process, Host host, Observer observer) {
    this.loop = loop;
    this.process = process;
    this.observer = observer;
    stopTimeout = host.stopTimeout();
    deadline = loop.after(host.startTimeout, this::overdue);
    loop.await(process.onExit(), (ended, failure) -> exited(ended));
  }

  /** Returns whether this is the process that has connected, and it has not done so before. */
  boolean isAwaited(long pid) {
    return link == null && !retired && process.pid() == pid && process.isAlive();
  }

  void attach(Connection connection, int socket) throws SysException {
    link = connection;
    connection.handle(this);
    UnixSockets.sendDescriptor(connection, socket, new byte[1]);
  }

  @Override
  public void onData(Connection connection, Input in) {
    for (byte news : in.readBytes()) {
      if (retired) return;
      if (news == MasterLink.READY) {
        deadline.cancel();
        observer.ready(this);
      } else {
        observer.lost(this, this + " was told to stop");
      }
    }
  }

  /** A worker that closes its link is about to exit, and its status will say why. */
  @Override
  public void onEnd(Connection connection, Input rest) {
    retire();
  }

  @Override
  public void onClose(Connection connection, @Nullable ConnectionException failure) {
    if (failure != null) retire();
  }

  /** Tells it to drain and exit. One that has no socket yet has nothing to drain. */
  void retire() {
    if (retired) return;
    retired = true;
    deadline.reset(stopTimeout);
    if (link == null) process.destroyForcibly();
    else link.abort();
  }

  private void overdue() {
    String why = this + " took too long to " + (retired ? "stop" : "start") + " and was killed";
    process.destroyForcibly();
    if (retired) loop.report(why, null);
    else observer.lost(this, why);
  }

  private void exited(@Nullable Process ended) {
    // The master's loop is closing.
    if (ended == null) return;
    retire();
    deadline.cancel();
    observer.lost(this, this + " exited with status " + ended.exitValue());
    observer.exited(this);
  }

  @Override
  public String toString() {
    return "worker " + process.pid();
  }
}
