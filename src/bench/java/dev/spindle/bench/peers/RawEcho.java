package dev.spindle.bench.peers;

import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.Memory;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The C floor, call for call, on Spindle's {@code sys} package. */
final class RawEcho {
  private final Memory buffer = Memory.allocate(256 * 1024);
  private final int epoll = Epoll.create();

  /** By descriptor, what a short send left over. Nothing is read until it has gone. */
  private final @Nullable ByteBuffer[] backlogs = new ByteBuffer[1 << 16];

  RawEcho() throws SysException {}

  void serve(Address address, boolean tcp) throws SysException {
    int listener = Sockets.socket(address.family(), Sockets.STREAM);
    Descriptors.setNonBlocking(listener, true);
    if (tcp) Sockets.set(listener, SocketOption.TCP_NODELAY, 1);
    Sockets.bind(listener, address);
    Sockets.listen(listener, Listening.BACKLOG);
    Epoll.add(epoll, listener, Epoll.IN, listener);
    System.out.println("listening on " + Sockets.localAddress(listener));
    var events = new Epoll.Events(1024);
    while (true) turn(listener, events);
  }

  private void turn(int listener, Epoll.Events events) throws SysException {
    for (int i = 0, ready = Epoll.await(epoll, events, Epoll.FOREVER); i < ready; i++) {
      int fd = (int) events.token(i);
      if (fd == listener) {
        Sockets.Accepted client = Sockets.accept(listener, Sockets.NONBLOCK);
        if (client != null) Epoll.add(epoll, client.fd(), Epoll.IN, client.fd());
      } else if (!echo(fd)) {
        backlogs[fd] = null;
        Descriptors.close(fd);
      }
    }
  }

  /** Returns whether the connection lives on. */
  private boolean echo(int fd) {
    try {
      ByteBuffer backlog = backlogs[fd];
      if (backlog != null) {
        buffer.buffer().put(0, backlog, backlog.position(), backlog.remaining());
        backlog.position(backlog.position() + send(fd, backlog.remaining()));
        if (!backlog.hasRemaining()) hold(fd, null);
        return true;
      }
      int received = Sockets.recv(fd, buffer, 0, buffer.size());
      if (received <= 0) return received == Descriptors.AGAIN;
      int sent = send(fd, received);
      int left = received - sent;
      if (left > 0) hold(fd, ByteBuffer.allocate(left).put(0, buffer.buffer(), sent, left));
      return true;
    } catch (SysException reset) {
      return false;
    }
  }

  private int send(int fd, int count) throws SysException {
    int sent = Sockets.send(fd, buffer, 0, count);
    return sent == Descriptors.AGAIN ? 0 : sent;
  }

  private void hold(int fd, @Nullable ByteBuffer backlog) throws SysException {
    backlogs[fd] = backlog;
    Epoll.modify(epoll, fd, backlog == null ? Epoll.IN : Epoll.OUT, fd);
  }
}
