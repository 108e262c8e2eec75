package dev.spindle.tools.models;

import dev.spindle.buffer.Input;
import dev.spindle.fiber.BlockingConnection;
import dev.spindle.fiber.Fibers;
import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import java.io.IOException;

/**
 * A fiber for each client: a virtual thread whose scheduler is Spindle's loop. The code blocks as
 * in {@link VirtualThreads}, but the thread that learns from epoll that a socket is ready also runs
 * its fiber, so nothing is handed between threads.
 *
 * <p>Over {@link EpollCallbacks} it costs a parked stack for each client, and a switch and a copy
 * for each message. A fiber that computes or reads a file holds up its whole loop.
 */
public final class FiberPerConnection {
  private FiberPerConnection() {}

  /** Returns what a listener does with each connection, or throws if fibers cannot run. */
  public static Callback<Connection> onAccept() {
    Fibers.checkSupported();
    return connection -> Fibers.serve(connection, FiberPerConnection::echo);
  }

  /** Reading through a decoder needs no buffer while it waits. */
  private static void echo(BlockingConnection peer) throws IOException {
    for (byte[] bytes; (bytes = peer.read(Input::readBytes)) != null; ) peer.write(bytes);
  }
}
