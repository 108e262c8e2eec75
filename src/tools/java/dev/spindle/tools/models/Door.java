package dev.spindle.tools.models;

import dev.spindle.net.BoundSocket;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Sockets;
import java.io.IOException;

/**
 * A listening socket with the longest backlog, whose clients inherit TCP_NODELAY. One thread uses
 * it, and it stays open until the process ends.
 */
final class Door {
  /** Stands in place of a client's descriptor when there is none. */
  static final int NOBODY = -1;

  final int fd;
  private final Admission<Sockets.Accepted> admission;

  private Door(Address address, boolean blocking) throws IOException {
    BoundSocket socket = BoundSocket.bind(address, Sockets.STREAM, Options.DEFAULT);
    fd = socket.descriptor();
    Descriptors.setNonBlocking(fd, !blocking);
    admission = new Admission<>(() -> Sockets.accept(fd, 0), c -> Descriptors.close(c.fd()));
    Notices.ready(socket.address());
  }

  /** Opens a door where {@link #accept} waits for a client. */
  static Door blocking(Address address) throws IOException {
    return new Door(address, true);
  }

  /** Opens a door where {@link #accept} returns at once. */
  static Door nonBlocking(Address address) throws IOException {
    return new Door(address, false);
  }

  /** Returns a blocking descriptor, which the caller closes, or {@link #NOBODY}. */
  int accept() {
    Sockets.Accepted client = admission.next();
    return client == null ? NOBODY : client.fd();
  }

  /** Returns whether the last {@link #accept} failed, so that clients may still be queued. */
  boolean isStuck() {
    return admission.isStuck();
  }

  /** Closes a client that the model has no room for. */
  static void refuse(int client, String why) {
    Notices.once("refusing clients: " + why);
    Descriptors.close(client);
  }
}
