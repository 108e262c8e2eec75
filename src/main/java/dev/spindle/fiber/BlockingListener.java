package dev.spindle.fiber;

import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.Listener;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.net.SocketException;

/**
 * A listener that the fibers of its loop accept from. Whoever opens it closes it, on the loop, or
 * else the loop does. Up to 4,096 connections wait to be accepted, unread; more are reset.
 */
public final class BlockingListener implements AutoCloseable {
  private static final int BACKLOG = 4096;

  private final Channel<Connection> arrived;
  private final Listener listener;
  private boolean refusing;
  private boolean closed;

  private BlockingListener(Loop loop, Address address, Options options) throws IOException {
    arrived = new Channel<>(loop, BACKLOG);
    listener = Net.listen(loop, address, options, this::arrive);
  }

  /** Listens with the default options. */
  public static BlockingListener open(Loop loop, Address address) throws IOException {
    return open(loop, address, Options.DEFAULT);
  }

  /** Listens. Call this on the loop. */
  public static BlockingListener open(Loop loop, Address address, Options options)
      throws IOException {
    return new BlockingListener(loop, address, options);
  }

  private void arrive(Connection connection) {
    // One that was waiting for its PROXY protocol header can come after the close.
    if (closed) {
      connection.abort();
      return;
    }
    boolean wasRefusing = refusing;
    refusing = !arrived.trySend(connection);
    if (!refusing) return;
    connection.abort();
    if (wasRefusing) return;
    String why = BACKLOG + " are waiting for accept()";
    connection.loop().report("refusing connections on " + address() + ": " + why, null);
  }

  /**
   * Waits for a connection, to give to {@link Fibers#serve}, {@link BlockingConnection#of} or a
   * handler.
   *
   * @throws SocketException if the listener is closed, or closes meanwhile
   */
  public Connection accept() throws IOException {
    Connection connection = arrived.receiveIo();
    if (connection == null) throw new SocketException("the " + listener + " is closed");
    return connection;
  }

  /** Returns the address, with the port that the kernel chose if 0 was asked for. Any thread. */
  public Address address() {
    return listener.address();
  }

  /** Stops listening, wakes its waiters, and resets the connections that nobody has accepted. */
  @Override
  public void close() {
    arrived.close();
    closed = true;
    listener.close();
    for (Connection left; (left = arrived.tryReceive()) != null; ) left.abort();
  }
}
