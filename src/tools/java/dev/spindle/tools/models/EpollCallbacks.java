package dev.spindle.tools.models;

import dev.spindle.net.Callback;
import dev.spindle.net.Connection;

/**
 * Spindle's loop, with callbacks. epoll keeps the set of sockets in the kernel and returns only the
 * ready ones, so a silent connection costs no time. It holds no buffer either: input is read into
 * the loop's, and lent to the callback. Short writes and half-close are the library's work.
 *
 * <p>A callback that blocks holds up its whole loop. More loops use more cores, and more processes
 * get past one process's descriptor limit.
 */
public final class EpollCallbacks {
  private EpollCallbacks() {}

  /** Returns what a listener does with each connection. */
  public static Callback<Connection> onAccept() {
    return connection -> connection.handle(Connection::write);
  }
}
