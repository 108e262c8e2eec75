package dev.spindle.net;

import static dev.spindle.loop.hook.Errand.tryOn;

import dev.spindle.loop.Loop;
import dev.spindle.sys.Address;
import dev.spindle.sys.Sockets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A server's socket. Its first loop accepts, and deals the connections to its loops in turn. Any
 * thread may use it. It closes with its first loop if nobody has closed it before; {@link
 * Options#maxConnections} bounds it.
 */
public final class Listener implements AutoCloseable {
  private final List<Loop> loops;
  private final Loop first;
  private final BoundSocket socket;
  private final Options options;
  private final Callback<Connection> onAccept;
  private final Acceptor acceptor;
  private final AtomicInteger connections = new AtomicInteger();
  private final CompletableFuture<Void> unbound = new CompletableFuture<>();
  private final CompletableFuture<Void> finished = new CompletableFuture<>();
  private int next;

  Listener(List<Loop> loops, BoundSocket socket, Options options, Callback<Connection> onAccept) {
    this.loops = List.copyOf(loops);
    this.first = loops.getFirst();
    this.socket = socket;
    this.options = Objects.requireNonNull(options);
    this.onAccept = onAccept;
    acceptor = new Acceptor(first, socket, this::deal);
    if (first.isCurrent()) start();
    else first.execute(this::start);
  }

  private void start() {
    Hub.of(first).listeners.add(this);
    acceptor.start();
  }

  /** Returns the address, with the port that the kernel chose if 0 was asked for. */
  public Address address() {
    return socket.address();
  }

  /** Returns how many of its connections are open. */
  public int connections() {
    return connections.get();
  }

  /**
   * Stops accepting, and leaves its connections open. From a thread that runs none of its loops,
   * this waits until the address is free.
   */
  @Override
  public void close() {
    if (first.isCurrent()) {
      unbind();
    } else if (tryOn(first, this::unbind) && loops.stream().noneMatch(Loop::isCurrent)) {
      unbound.join();
    }
  }

  /**
   * Stops accepting, calls {@link Handler#onShutdown} on each connection, and cuts off those still
   * open after a time. The result completes, on one of the loops, when all have closed.
   */
  public CompletableFuture<Void> shutdown(Duration grace) {
    Objects.requireNonNull(grace);
    tryOn(
        first,
        () -> {
          acceptor.acceptBacklog();
          unbind();
          // These tasks queue behind the connections that were just dealt.
          for (Loop loop : loops) tryOn(loop, () -> shutDownOn(loop, grace));
        });
    return finished.copy();
  }

  private void shutDownOn(Loop loop, Duration grace) {
    Hub hub = Hub.of(loop);
    for (Connection connection : connectionsOn(hub)) connection.lifecycle.notifyShutdown();
    loop.after(
        grace,
        () -> {
          for (Connection connection : connectionsOn(hub)) {
            connection.lifecycle.cutShort("its listener's time to shut down ran out");
          }
        });
  }

  private List<Connection> connectionsOn(Hub hub) {
    return hub.connections().stream().filter(each -> each.lifecycle.listener == this).toList();
  }

  private void unbind() {
    if (unbound.isDone()) return;
    acceptor.stop();
    socket.close();
    Hub.existing(first).listeners.remove(this);
    unbound.complete(null);
    // As a task, because what waits on the result is the user's callback.
    if (!tryOn(first, this::finishIfEmpty)) finishIfEmpty();
  }

  private void deal(Sockets.Accepted accepted) {
    if (connections.get() >= options.maxConnections) {
      SocketTransport.reset(accepted.fd());
      acceptor.report(
          "refusing connections on "
              + address()
              + ": "
              + options.maxConnections
              + " are open; see Options.maxConnections",
          null);
      return;
    }
    connections.incrementAndGet();
    Loop loop = loops.get(next);
    next = (next + 1) % loops.size();
    if (loop == first || !tryOn(loop, () -> adopt(loop, accepted))) adopt(first, accepted);
  }

  private void adopt(Loop loop, Sockets.Accepted accepted) {
    SocketTransport transport = new SocketTransport(accepted.peer());
    Connection connection = new Connection(Hub.of(loop), options, transport);
    connection.lifecycle.listener = this;
    connection.lifecycle.accepted = true;
    if (options.proxyProtocol) {
      ProxyGate.hold(connection, accepted.fd(), () -> open(transport, accepted.fd()));
    } else {
      open(transport, accepted.fd());
    }
  }

  private void open(SocketTransport transport, int fd) {
    Connection connection = transport.connection();
    transport.open(fd, transport.remoteAddress());
    try {
      onAccept.accept(connection);
    } catch (Throwable t) {
      connection.fail(t);
    }
  }

  void connectionClosed() {
    connections.decrementAndGet();
    finishIfEmpty();
  }

  private void finishIfEmpty() {
    if (unbound.isDone() && connections.get() == 0) finished.complete(null);
  }

  @Override
  public String toString() {
    return "listener on " + address();
  }
}
