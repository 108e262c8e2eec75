package dev.spindle.net;

import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.util.ArrayList;
import java.util.List;

/**
 * What only a connection over a Unix socket can do. Call these on the connection's thread; for any
 * other kind of connection they throw {@link IllegalStateException}.
 */
public final class UnixSockets {
  private UnixSockets() {}

  /** Returns the process, user and group that were at the other end when it connected. */
  public static Sockets.Credentials credentials(Connection connection) throws SysException {
    return Sockets.peerCredentials(unixSocketOf(connection).connectedFd());
  }

  /**
   * Writes a message, and passes a copy of a descriptor with its first byte. The caller keeps its
   * own, and may close it at once. Returns false if output is over.
   *
   * @param message at least one byte, since the kernel passes a descriptor only with data
   */
  public static boolean sendDescriptor(Connection connection, int fd, byte[] message)
      throws SysException {
    unixSocketOf(connection);
    if (message.length == 0) {
      throw new IllegalArgumentException("a descriptor needs at least one byte to travel with");
    }
    return connection.outbound.write(new DescriptorSegment(Descriptors.duplicate(fd), message[0]))
        && connection.write(message, 1, message.length - 1);
  }

  /**
   * Takes the descriptors that the peer passes, which are otherwise closed unseen. The receiver
   * gets each one before the handler gets the bytes that it came with, and owns it from then on.
   */
  public static void receiveDescriptors(Connection connection, Callback<Integer> receiver) {
    List<Integer> arrived = new ArrayList<>();
    Hub hub = connection.hub;
    unixSocketOf(connection).extras().reader =
        fd -> {
          try {
            return hub.sender.message().recv(fd, hub.readBuffer, 0, hub.readBudget(), arrived::add);
          } finally {
            for (int passed : arrived) handOver(connection, passed, receiver);
            arrived.clear();
          }
        };
  }

  private static void handOver(Connection connection, int fd, Callback<Integer> receiver) {
    try {
      if (connection.lifecycle.isClosing()) Descriptors.close(fd);
      else receiver.accept(fd);
    } catch (Throwable t) {
      connection.fail(t);
    }
  }

  private static SocketTransport unixSocketOf(Connection connection) {
    SocketTransport socket = Net.socketOf(connection);
    if (!socket.isUnix()) {
      throw new IllegalStateException("the " + connection + " is not over a Unix socket");
    }
    return socket;
  }
}
