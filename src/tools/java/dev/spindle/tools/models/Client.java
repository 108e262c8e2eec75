package dev.spindle.tools.models;

import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Memory;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;

/**
 * The echo of every model that serves non-blocking sockets from one thread. They differ only in how
 * they learn when to call {@link #step}. With no stack to remember its place, a client keeps that
 * in fields. It closes itself, and holds one buffer of input at most.
 */
final class Client {
  /** What came of a step. */
  enum Step {
    MOVED,
    /** The kernel said EAGAIN. */
    BLOCKED,
    CLOSED
  }

  final int fd;
  private final Memory buffer = Buffers.take();
  private int received;
  private int sent;

  /** Takes over a descriptor, and sets O_NONBLOCK on it with fcntl. */
  Client(int fd) throws SysException {
    this.fd = fd;
    Descriptors.setNonBlocking(fd, true);
  }

  /** Returns whether this waits for room to write. If not, it waits for input. */
  boolean isWriting() {
    return sent < received;
  }

  /** Makes one recv and one send at most, so that no client can starve the others. */
  Step step() {
    try {
      // Not reading while a reply is owed is the back-pressure. It also means that the end of
      // input is seen only when all has been sent, so a half-close loses nothing.
      if (!isWriting()) {
        int size = Sockets.recv(fd, buffer, 0, Buffers.BYTES);
        if (size == Descriptors.AGAIN) return Step.BLOCKED;
        if (size == 0) return close();
        received = size;
        sent = 0;
      }
      int count = Sockets.send(fd, buffer, sent, received - sent);
      if (count == Descriptors.AGAIN) return Step.BLOCKED;
      sent += count;
      return Step.MOVED;
    } catch (SysException e) {
      return close();
    }
  }

  private Step close() {
    Descriptors.close(fd);
    Buffers.give(buffer);
    return Step.CLOSED;
  }
}
