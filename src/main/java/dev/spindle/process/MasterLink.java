package dev.spindle.process;

import dev.spindle.loop.Loop;
import dev.spindle.net.BoundSocket;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.Memory;
import dev.spindle.sys.Message;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A worker's connection to its master. The master sends one byte with the shared socket, and the
 * worker answers {@link #READY} and perhaps later {@link #LEAVING}. The end of the connection tells
 * the worker to stop, so a master that is killed says it as well as one that means to.
 */
final class MasterLink implements AutoCloseable {
  /** Holds the master's address. Unlike a variable, it does not reach a worker's own children. */
  static final String PROPERTY = "spindle.master";

  static final byte READY = 'R';
  static final byte LEAVING = 'L';

  private final int fd;

  private MasterLink(int fd) {
    this.fd = fd;
  }

  static boolean isWanted() {
    return System.getProperty(PROPERTY) != null;
  }

  static MasterLink connect() throws IOException {
    int fd = Sockets.socket(Address.Family.UNIX, Sockets.STREAM);
    try {
      Sockets.connect(fd, Address.parse(System.getProperty(PROPERTY)));
      // Anyone can take the name of a master that has died.
      long parent = ProcessHandle.current().parent().map(ProcessHandle::pid).orElse(-1L);
      if (Sockets.peerCredentials(fd).pid() != parent) {
        throw new IOException("its address belongs to a process that is not this one's parent");
      }
      return new MasterLink(fd);
    } catch (IOException e) {
      Descriptors.close(fd);
      throw new IOException("this worker cannot reach its master: " + e.getMessage(), e);
    }
  }

  /** Waits for the shared socket. */
  BoundSocket socket(Options options) throws IOException {
    List<Integer> received = new ArrayList<>();
    new Message().recv(fd, Memory.allocate(1), 0, 1, received::add);
    if (received.isEmpty()) throw new IOException("this worker's master sent it no socket");
    return BoundSocket.adopt(received.getFirst(), options);
  }

  void onClosed(Loop loop, Runnable callback) throws SysException {
    loop.watch(fd, Epoll.RDHUP | Epoll.ONESHOT, events -> callback.run());
  }

  void tell(byte news) {
    Memory message = Memory.allocate(1);
    message.buffer().put(0, news);
    try {
      Sockets.send(fd, message, 0, 1);
    } catch (SysException _) {
      // The master has closed its end, which onClosed reports.
    }
  }

  @Override
  public void close() {
    Descriptors.close(fd);
  }
}
