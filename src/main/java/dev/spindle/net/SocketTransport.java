package dev.spindle.net;

import dev.spindle.loop.Watch;
import dev.spindle.loop.pulse.Tally;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.Memory;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/**
 * Carries a connection over a stream socket, level-triggered. A request costs one recv and one
 * send: it reads once for each event, writes without asking first, and changes its events only
 * after a short write or an event that it cannot use.
 */
final class SocketTransport extends Transport implements Watch.Callback {
  /** What one connection may send in a turn before the others get theirs. */
  private static final int SEND_BUDGET = 1 << 20;

  /** Reads in place of recv, to splice or to take descriptors. */
  interface Reader {
    /**
     * Returns bytes put in the loop's read buffer, 0 at the end, or AGAIN with none to hand over.
     */
    int read(int fd) throws SysException;
  }

  // An IPv4 peer is kept as numbers: its Address would be an eighth of an idle connection's heap.
  private @Nullable Address remote;
  private final int remoteBits;
  private final char remotePort;

  private int fd = -1;
  private @Nullable Watch watch;
  private @Nullable Extras extras;
  private int budget = SEND_BUDGET;

  /** The turn's low bits. A chance match only makes a write wait for the next turn. */
  private char budgetTurn;

  private boolean wantsRoom;

  /** What few connections need, kept apart so that the rest stay small. */
  static final class Extras {
    @Nullable Connector connector;
    @Nullable Reader reader;
    @Nullable Address local;
  }

  SocketTransport(Address remote) {
    boolean compact = remote.family() == Address.Family.IPV4;
    this.remote = compact ? null : remote;
    remoteBits = compact ? remote.ipv4Bits() : 0;
    remotePort = (char) remote.port();
  }

  Extras extras() {
    if (extras == null) extras = new Extras();
    return extras;
  }

  /** Returns the descriptor, or -1 before it is connected and after it is closed. */
  int fd() {
    return fd;
  }

  /** Takes over a connected, non-blocking socket. */
  void open(int connected, Address peer) {
    fd = connected;
    if (!peer.equals(remoteAddress())) remote = peer;
    opened();
    // Its listener's callback comes next.
    if (connection().lifecycle.listener != null) connection().hub.witness.calling(connection());
    ask(Epoll.IN);
  }

  void setAddresses(Address source, Address destination) {
    remote = source;
    extras().local = destination;
  }

  @Override
  public void ready(int events) {
    Connection connection = connection();
    try {
      if (events == Epoll.IN && connection.inbound.wantsBytes()) read(connection);
      else unusual(connection, events);
    } catch (Throwable t) {
      connection.lifecycle.crash(t);
    }
  }

  /** The bits say only when to try. What the system call returns decides. */
  private void unusual(Connection connection, int events) throws SysException {
    Inbound inbound = connection.inbound;
    boolean hungUp = (events & (Epoll.ERR | Epoll.HUP)) != 0;
    if (wantsRoom && (hungUp || (events & Epoll.OUT) != 0)) {
      wantsRoom = false;
      writable();
      connection.lifecycle.settle();
    }
    if (fd < 0) return;
    boolean hadEnded = inbound.hasEnded();
    if (hadEnded) {
      int error = hungUp ? Sockets.get(fd, SocketOption.SO_ERROR) : 0;
      if (error != 0) broken(describe(new SysException("stay connected", "getsockopt", error)));
    } else if (inbound.wantsBytes() ? events != Epoll.OUT : hungUp && inbound.inbox.held() == 0) {
      // Even when paused, one read tells a peer that is simply gone from one with last words.
      read(connection);
    }
    if (fd < 0) return;
    // recv reports a FIN and not the reset that came after it, so that takes one more event.
    boolean justEnded = inbound.hasEnded() && !hadEnded;
    if (hungUp && !inbound.wantsBytes() && !wantsRoom && !justEnded) {
      // epoll reports ERR and HUP even with an empty mask, so this socket would spin the loop.
      stopWatching();
    } else {
      ask((inbound.wantsBytes() ? Epoll.IN : 0) | (wantsRoom ? Epoll.OUT : 0));
    }
  }

  private void read(Connection connection) {
    Hub hub = connection.hub;
    Memory buffer = hub.readBuffer;
    try {
      Reader reader = extras == null ? null : extras.reader;
      int count = reader == null ? Sockets.recv(fd, buffer, 0, hub.readBudget()) : reader.read(fd);
      if (count > 0) {
        hub.countRead(count);
        connection.inbound.receive(buffer, count);
      } else if (count == 0) {
        receivedEnd();
      }
    } catch (SysException e) {
      if (!isShortage(e)) broken(describe(e));
    }
  }

  @Override
  protected void resumeInput() {
    int events = watch == null ? 0 : watch.events();
    if ((events & Epoll.IN) == 0) ask(events | Epoll.IN);
  }

  @Override
  protected void flush() {
    Connection connection = connection();
    try {
      int allowed = budget();
      int sent = connection.hub.sender.send(connection, fd, allowed);
      budget = allowed - sent;
      connection.hub.tally.add(Tally.BYTES_OUT, sent);
    } catch (SysException e) {
      sendFailed(e);
    }
    if (connection.outbound.queued() == 0) return;
    wantsRoom = true;
    ask((watch == null ? 0 : watch.events()) | Epoll.OUT);
  }

  @Override
  int sendDirect(Memory from, int offset, int length) {
    try {
      int allowed = Math.min(length, budget());
      int sent = allowed <= 0 ? 0 : Math.max(0, Sockets.send(fd, from, offset, allowed));
      budget -= sent;
      connection().hub.tally.add(Tally.BYTES_OUT, sent);
      return sent;
    } catch (SysException e) {
      sendFailed(e);
      return 0;
    }
  }

  private int budget() {
    char turn = (char) connection().hub.loop.turns();
    if (budgetTurn != turn) {
      budgetTurn = turn;
      budget = SEND_BUDGET;
    }
    return budget;
  }

  void sendFailed(SysException e) {
    if (!isShortage(e)) connection().lifecycle.broken(describe(e));
  }

  /** The kernel is short of memory for the moment. Nothing was moved, so trying again is safe. */
  private static boolean isShortage(SysException e) {
    return switch (e.errno()) {
      case ENOBUFS, ENOMEM -> true;
      default -> false;
    };
  }

  private ConnectionException describe(SysException e) {
    String detail = e.errno().description() + " (" + e.call() + ": " + e.errno() + ")";
    return new ConnectionException(CloseReason.BROKEN, connection(), detail, e);
  }

  @Override
  protected boolean endOutput(boolean aboutToRelease) {
    try {
      if (!aboutToRelease) Sockets.shutdown(fd, Sockets.SHUT_WR);
    } catch (SysException e) {
      connection().lifecycle.broken(describe(e));
    }
    return true;
  }

  private void ask(int events) {
    if (fd < 0 || connection().hub.isClosing()) return;
    try {
      if (watch == null) watch = connection().hub.loop.watch(fd, events, this);
      else if (watch.events() != events) watch.modify(events);
    } catch (SysException e) {
      connection().hub.loop.report("cannot serve the " + connection(), e);
      connection().lifecycle.abort(describe(e));
    }
  }

  private void stopWatching() {
    if (watch != null) watch.close();
    watch = null;
  }

  @Override
  protected void release(boolean reset) {
    if (extras != null && extras.connector != null) extras.connector.cancel();
    stopWatching();
    int open = fd;
    fd = -1;
    if (open < 0) return;
    if (reset) reset(open);
    else Descriptors.close(open);
  }

  static void reset(int fd) {
    try {
      Sockets.resetOnClose(fd);
    } catch (SysException _) {
      // The socket is past caring, and closing is all that is left to do.
    }
    Descriptors.close(fd);
  }

  @Override
  protected long unsent() {
    try {
      return fd < 0 ? 0 : Sockets.unsent(fd);
    } catch (SysException e) {
      return 0; // Some sandboxes lack the call. Progress is then judged by writes alone.
    }
  }

  @Override
  protected Address remoteAddress() {
    Address whole = remote;
    return whole != null ? whole : Address.ipv4(remoteBits, remotePort);
  }

  @Override
  protected Address localAddress() {
    return extras != null && extras.local != null ? extras.local : boundAddress();
  }

  /** A PROXY protocol header replaces the addresses, and then only the socket knows its family. */
  boolean isUnix() {
    boolean proxied = extras != null && extras.local != null;
    return (proxied ? boundAddress() : remoteAddress()).family() == Address.Family.UNIX;
  }

  private Address boundAddress() {
    try {
      return Sockets.localAddress(connectedFd());
    } catch (SysException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  int connectedFd() {
    if (fd < 0) throw new IllegalStateException("the " + connection() + " is not connected");
    return fd;
  }
}
