package dev.spindle.net;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Timer;
import dev.spindle.loop.Watch;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.Memory;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.net.ProtocolException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Holds an accepted socket back until its PROXY protocol header is in. Meanwhile the connection is
 * not established and this is its handler, so the loop and the listener can close it like any
 * other.
 */
final class ProxyGate implements Handler {
  private static final int READ_BYTES = 512;

  private final Connection connection;
  private final int fd;
  private final Runnable onPassed;
  private final ProxyHeader header = new ProxyHeader();
  private final Timer deadline;
  private @Nullable Watch watch;

  private ProxyGate(Connection connection, int fd, Runnable onPassed) {
    this.connection = connection;
    this.fd = fd;
    this.onPassed = onPassed;
    long nanos = connection.options.connectNanos;
    String late = "no PROXY protocol header came within " + Deadlines.text(nanos);
    deadline =
        connection.loop().after(Duration.ofNanos(nanos), () -> refuse(CloseReason.PROTOCOL, late));
  }

  /** Owns the descriptor until it calls back, by when the connection has the header's addresses. */
  static void hold(Connection connection, int fd, Runnable onPassed) {
    ProxyGate gate = new ProxyGate(connection, fd, onPassed);
    connection.handle(gate);
    try {
      gate.watch = connection.loop().watch(fd, Epoll.IN, events -> gate.read());
    } catch (SysException e) {
      connection.fail(e);
    }
  }

  private void read() {
    if (!connection.isOpen()) return;
    Memory buffer = connection.hub.readBuffer;
    try {
      // What follows the header stays in the socket, for the connection to read as usual.
      int count = Sockets.peek(fd, buffer, 0, READ_BYTES);
      if (count == 0) {
        refuse(CloseReason.TRUNCATED, "it ended before its PROXY protocol header did");
      }
      if (count == 0 || count == Descriptors.AGAIN) return;
      int left = header.take(buffer.buffer(), count);
      while (left > 0) left -= Math.max(0, Sockets.recv(fd, buffer, 0, left));
      if (header.isComplete()) pass();
    } catch (ProtocolException e) {
      refuse(CloseReason.PROTOCOL, String.valueOf(e.getMessage()));
    } catch (SysException e) {
      refuse(CloseReason.BROKEN, String.valueOf(e.getMessage()));
    }
  }

  private void pass() {
    letGo();
    connection.lifecycle.handler = null;
    if (header.source != null && header.destination != null) {
      Net.socketOf(connection).setAddresses(header.source, header.destination);
    }
    onPassed.run();
  }

  private void refuse(CloseReason reason, String detail) {
    connection.lifecycle.abort(reason, detail);
  }

  private void letGo() {
    deadline.cancel();
    if (watch != null) watch.close();
  }

  @Override
  public void onData(Connection unopened, Input in) {
    throw new AssertionError("a connection that is not established has no input");
  }

  @Override
  public void onClose(Connection unopened, @Nullable ConnectionException failure) {
    letGo();
    SocketTransport.reset(fd);
    Handler.super.onClose(unopened, failure);
  }
}
