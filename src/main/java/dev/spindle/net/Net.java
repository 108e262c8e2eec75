package dev.spindle.net;

import dev.spindle.loop.Loop;
import dev.spindle.loop.LoopGroup;
import dev.spindle.loop.pulse.Origin;
import dev.spindle.loop.pulse.Pulse;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.util.List;
import java.util.Objects;

/**
 * Opens listeners and connections, over TCP or Unix sockets. A method that takes a {@link Loop}
 * must be called on its thread.
 */
public final class Net {
  /**
   * Two connections that are joined to each other. They belong to their loop's thread, and each is
   * closed like any other.
   *
   * @param client the end that behaves as if it had connected
   * @param server the end that behaves as if it had been accepted
   */
  public record Pair(Connection client, Connection server) {}

  private Net() {}

  /** Listens with the default options. The callback should give each connection a handler. */
  public static Listener listen(Loop loop, Address address, Callback<Connection> onAccept)
      throws IOException {
    return listen(loop, address, Options.DEFAULT, onAccept);
  }

  /** Listens on one loop. */
  public static Listener listen(
      Loop loop, Address address, Options options, Callback<Connection> onAccept)
      throws IOException {
    loop.checkOpen();
    return listen(
        List.of(loop), BoundSocket.bind(address, Sockets.STREAM, options), options, onAccept);
  }

  /** Listens on a group with the default options. */
  public static Listener listen(LoopGroup group, Address address, Callback<Connection> onAccept)
      throws IOException {
    return listen(group, address, Options.DEFAULT, onAccept);
  }

  /**
   * Listens on one socket, and deals its connections evenly to a group. The callback runs on each
   * connection's own loop, so on several threads at once.
   */
  public static Listener listen(
      LoopGroup group, Address address, Options options, Callback<Connection> onAccept)
      throws IOException {
    return listen(
        group.loops(), BoundSocket.bind(address, Sockets.STREAM, options), options, onAccept);
  }

  /**
   * Listens on a socket that is already bound, which the listener then owns. Its socket options are
   * those that it was bound or adopted with. Any thread.
   */
  public static Listener listen(
      List<Loop> loops, BoundSocket socket, Options options, Callback<Connection> onAccept)
      throws IOException {
    try {
      if (Sockets.get(socket.descriptor(), SocketOption.SO_TYPE) != Sockets.STREAM) {
        throw new IOException(
            "cannot listen on " + socket.address() + ": it is not a stream socket");
      }
      Objects.requireNonNull(onAccept);
      if (loops.isEmpty()) throw new IllegalArgumentException("a listener needs at least one loop");
      Origin origin = Pulse.origin(loops.getFirst(), "listener");
      return new Listener(loops, socket, options, Witness.traced(origin, onAccept));
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  /** Connects with the default options. */
  public static Connection connect(Loop loop, Address address) {
    return connect(loop, address, Options.DEFAULT);
  }

  /**
   * Starts to connect, and returns a connection that can be written to at once. A host name is
   * looked up off the loop, and each of its addresses is tried. Success comes as {@link
   * Handler#onOpen}, and failure as {@link Handler#onClose}.
   */
  public static Connection connect(Loop loop, Address address, Options options) {
    return Connector.connect(Hub.of(loop), address, options);
  }

  /** Takes over a connected stream socket, such as one passed by another process. */
  public static Connection adopt(Loop loop, int fd, Options options) throws SysException {
    Hub hub = Hub.of(loop);
    Address peer = Sockets.remoteAddress(fd);
    Descriptors.setNonBlocking(fd, true);
    options.applyTo(fd, peer.family(), Sockets.STREAM);
    SocketTransport transport = new SocketTransport(peer);
    Connection connection = new Connection(hub, options, transport);
    connection.lifecycle.accepted = true;
    transport.open(fd, peer);
    return connection;
  }

  /** Joins two connections in memory, to test a handler with no socket. */
  public static Pair pair(Loop loop, Options options) {
    return MemoryTransport.pair(Hub.of(loop), options);
  }

  /**
   * Returns the descriptor of a connection's socket, to set an option with {@link Sockets}. Do not
   * read, write, close or keep it.
   *
   * @throws IllegalStateException unless the connection is a plain socket, and is connected
   */
  public static int descriptor(Connection connection) {
    return socketOf(connection).connectedFd();
  }

  static SocketTransport socketOf(Connection connection) {
    connection.loop().checkThread();
    if (connection.transport instanceof SocketTransport socket) return socket;
    throw new IllegalStateException("the " + connection + " is not a plain socket");
  }

  /**
   * Sets how much unread input and unsent output the connections of a loop may hold together: 512
   * MiB, or the JVM's maximum heap size if that is less. Past it, those that have held the most for
   * the longest are reset. The send queues of its datagram endpoints may hold as much again.
   */
  public static void limitMemory(Loop loop, long bytes) {
    if (bytes < 1) throw new IllegalArgumentException("the limit must be positive, not " + bytes);
    Hub.of(loop).memoryLimit.maxBytes = bytes;
  }
}
