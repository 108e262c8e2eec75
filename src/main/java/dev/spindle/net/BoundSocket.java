package dev.spindle.net;

import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A non-blocking socket that holds an address and is on no loop yet: a stream socket that is
 * listening, or a datagram socket. Any thread may use it. Its holder closes it, or hands it to
 * {@link Net#listen(java.util.List, BoundSocket, Options, Callback)}.
 */
public final class BoundSocket implements AutoCloseable {
  private final int fd;
  private final Address address;
  private final @Nullable SocketFile file;
  private final AtomicBoolean closed = new AtomicBoolean();
  private final Options options;

  /**
   * Whether the kernel has copied the options to each waiting connection. It does so as one is
   * queued, which may be before an adoption, and never for a Unix socket. The acceptor's alone.
   */
  private boolean inherited;

  private BoundSocket(int fd, Address address, Options options, @Nullable SocketFile file) {
    this.options = options;
    this.fd = fd;
    this.address = address;
    this.file = file;
  }

  /**
   * Binds, and for a stream listens. A host name is looked up here, which blocks. {@code [::]}
   * takes IPv4 as well. A socket file that a crash left behind is replaced.
   *
   * @param type {@link Sockets#STREAM} or {@link Sockets#DATAGRAM}
   */
  public static BoundSocket bind(Address address, int type, Options options) throws IOException {
    Objects.requireNonNull(options);
    int fd = -1;
    SocketFile file = null;
    try {
      Address resolved = address.resolve().getFirst();
      Address.Family family = resolved.family();
      fd = Sockets.socket(family, type | Sockets.NONBLOCK);
      // For TCP this only lets a restart ignore TIME_WAIT; for UDP it would share the port.
      if (type == Sockets.STREAM) Sockets.set(fd, SocketOption.SO_REUSEADDR, 1);
      if (family == Address.Family.IPV6) Sockets.set(fd, SocketOption.IPV6_V6ONLY, 0);
      options.applyTo(fd, family, type);
      if (resolved.isPath()) file = SocketFile.bind(fd, resolved);
      else Sockets.bind(fd, resolved);
      if (type == Sockets.STREAM) Sockets.listen(fd, Integer.MAX_VALUE);
      BoundSocket socket = new BoundSocket(fd, Sockets.localAddress(fd), options, file);
      socket.inherited = family != Address.Family.UNIX;
      return socket;
    } catch (UnknownHostException e) {
      throw new IOException(
          "cannot listen on " + address + ": unknown host (" + e.getMessage() + ")", e);
    } catch (IOException e) {
      if (file != null) file.remove();
      if (fd >= 0) Descriptors.close(fd);
      throw e instanceof SysException failed ? failed.during("listen on " + address) : e;
    }
  }

  /**
   * Takes over a socket that another process bound, and sets the options on it. Closing it leaves
   * its socket file alone. If this throws, the descriptor is still the caller's.
   */
  public static BoundSocket adopt(int fd, Options options) throws IOException {
    int type = Sockets.get(fd, SocketOption.SO_TYPE);
    Address address = Sockets.localAddress(fd);
    if (type == Sockets.STREAM && Sockets.get(fd, SocketOption.SO_ACCEPTCONN) == 0) {
      throw new IOException("cannot listen on descriptor " + fd + ": it is not a listening socket");
    }
    Descriptors.setCloseOnExec(fd);
    Descriptors.setNonBlocking(fd, true);
    options.applyTo(fd, address.family(), type);
    return new BoundSocket(fd, address, options, null);
  }

  /** Takes a connection that has this socket's options, or returns null if none is waiting. */
  Sockets.@Nullable Accepted accept() throws SysException {
    Sockets.Accepted accepted = Sockets.accept(descriptor(), Sockets.NONBLOCK);
    if (accepted == null) {
      inherited = address.family() != Address.Family.UNIX;
    } else if (!inherited) {
      try {
        options.applyTo(accepted.fd(), address.family(), Sockets.STREAM);
      } catch (SysException e) {
        SocketTransport.reset(accepted.fd());
        throw e;
      }
    }
    return accepted;
  }

  /** Returns the address, with the port that the kernel chose if 0 was asked for. */
  public Address address() {
    return address;
  }

  /** Returns the descriptor, which stays this object's to close. */
  public int descriptor() {
    if (closed.get()) throw new IllegalStateException("the socket on " + address + " is closed");
    return fd;
  }

  /** Closes the socket, and removes the socket file that it made. May be repeated. */
  @Override
  public void close() {
    if (closed.getAndSet(true)) return;
    // While the socket is open, no other server can judge its file stale and replace it.
    if (file != null) file.remove();
    Descriptors.close(fd);
  }
}
