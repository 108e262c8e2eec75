package dev.spindle.tools.examples;

import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.Memory;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;

/**
 * An echo server on system calls alone. It takes bytes from a client only once it has sent them.
 */
public class RawEpollServer {
  private static final Memory BUFFER = Memory.allocate(64 * 1024);

  public static void main(String[] args) throws SysException {
    Address address = Address.parse(args[0]);
    int listener = Sockets.socket(address.family(), Sockets.STREAM);
    Descriptors.setNonBlocking(listener, true);
    Sockets.bind(listener, address);
    Sockets.listen(listener, 1024);
    int epoll = Epoll.create();
    Epoll.add(epoll, listener, Epoll.IN, listener);
    System.out.println("listening on " + Sockets.localAddress(listener));

    var events = new Epoll.Events(256);
    while (true) {
      for (int i = 0, ready = Epoll.await(epoll, events, Epoll.FOREVER); i < ready; i++) {
        int fd = (int) events.token(i);
        if (fd == listener) {
          Sockets.Accepted client = Sockets.accept(listener, Sockets.NONBLOCK);
          if (client != null) {
            Epoll.add(epoll, client.fd(), Epoll.IN | Epoll.OUT | Epoll.ET, client.fd());
          }
        } else if (!echo(fd)) {
          Epoll.remove(epoll, fd);
          Descriptors.close(fd);
        }
      }
    }
  }

  /** Works until one direction would block, as edge triggering demands. False means "close". */
  private static boolean echo(int fd) {
    try {
      for (int count; (count = Sockets.peek(fd, BUFFER, 0, BUFFER.size())) != 0; ) {
        int sent = count == Descriptors.AGAIN ? count : Sockets.send(fd, BUFFER, 0, count);
        if (sent == Descriptors.AGAIN) return true;
        Sockets.recv(fd, BUFFER, 0, sent);
      }
    } catch (SysException e) {
      System.err.println(e.getMessage());
    }
    return false;
  }
}
