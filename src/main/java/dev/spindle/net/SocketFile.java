package dev.spindle.net;

import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Errno;
import dev.spindle.sys.SocketFiles;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import org.jspecify.annotations.Nullable;

/** The file of a Unix socket that this process bound. It never removes any other live file. */
final class SocketFile {
  private final Address address;
  private final SocketFiles.@Nullable Identity identity;

  private SocketFile(Address address) {
    this.address = address;
    this.identity = SocketFiles.identify(address);
  }

  static SocketFile bind(int fd, Address address) throws SysException {
    try {
      Sockets.bind(fd, address);
    } catch (SysException e) {
      if (e.errno() != Errno.EADDRINUSE) throw e;
      // Two servers may find the same stale file, and the slower must not remove the other's new
      // one.
      int lock = SocketFiles.lockFolder(address);
      try {
        if (SocketFiles.identify(address) != null && isStale(address)) SocketFiles.unlink(address);
        Sockets.bind(fd, address);
      } finally {
        Descriptors.close(lock);
      }
    }
    return new SocketFile(address);
  }

  /**
   * A datagram socket is refused only where no socket is bound. A stream that is bound gives
   * EPROTOTYPE, even if it is not listening yet, and its server sees nothing of the probe.
   */
  private static boolean isStale(Address address) throws SysException {
    int probe = Sockets.socket(Address.Family.UNIX, Sockets.DATAGRAM | Sockets.NONBLOCK);
    try {
      Sockets.connect(probe, address);
      return false;
    } catch (SysException e) {
      return e.errno() == Errno.ECONNREFUSED;
    } finally {
      Descriptors.close(probe);
    }
  }

  /** Removes the file, unless it is no longer the one that was bound. */
  void remove() {
    try {
      if (identity != null && identity.equals(SocketFiles.identify(address))) {
        SocketFiles.unlink(address);
      }
    } catch (SysException _) {
      // A file that stays is stale, and the next server replaces it.
    }
  }
}
