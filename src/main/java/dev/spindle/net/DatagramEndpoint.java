package dev.spindle.net;

import dev.spindle.loop.Loop;
import dev.spindle.loop.pulse.Pulse;
import dev.spindle.sys.Address;
import dev.spindle.sys.DatagramSockets;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Envelope;
import dev.spindle.sys.Errno;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.net.NetworkInterface;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A UDP or Unix datagram socket on a loop. It receives through its {@link DatagramHandler}, and
 * sends through a {@link Peer} or in {@linkplain Datagram#reply reply}.
 *
 * <p>It belongs to its loop's thread. Its owner closes it, or else the loop does; no error closes
 * it. {@link Options#maxOutputBytes} bounds its send queue, and the kernel's SO_RCVBUF its input.
 */
public final class DatagramEndpoint implements AutoCloseable {
  /**
   * What an endpoint has done so far, in datagrams. Immutable.
   *
   * @param received given to the handler
   * @param sent taken by the kernel
   * @param sendDrops never sent: over the queue's limit, refused, stalled, or too late
   * @param receiveDrops received in part, and so not given to the handler
   * @param kernelDrops dropped by the kernel, mostly for want of room in SO_RCVBUF; a run that it
   *     had merged counts as one
   */
  public record Counts(
      long received, long sent, long sendDrops, long receiveDrops, long kernelDrops) {}

  final DatagramHub hub;
  final Options options;
  final boolean unix;
  final DatagramLifecycle lifecycle;
  final DatagramInbound inbound;
  final DatagramOutbound outbound;
  private final Loop loop;
  private final BoundSocket socket;
  private final @Nullable Peer remote;
  private long kernelDrops;
  private boolean reconnects;

  private DatagramEndpoint(Loop loop, BoundSocket socket, Options options, @Nullable Address to)
      throws SysException {
    this.loop = loop;
    this.socket = socket;
    this.options = Objects.requireNonNull(options);
    hub = DatagramHub.of(loop);
    lifecycle = new DatagramLifecycle(this);
    unix = socket.address().family() == Address.Family.UNIX;
    remote = to == null ? null : new Peer(this, to, new Envelope());
    inbound = new DatagramInbound(this, fd(), remote);
    outbound = new DatagramOutbound(this, fd(), remote != null);
    hub.endpoints.add(this);
  }

  /** Binds with the default options. */
  public static DatagramEndpoint bind(Loop loop, Address local) throws IOException {
    return bind(loop, local, Options.DEFAULT);
  }

  /** Binds as {@link BoundSocket#bind} does, to exchange datagrams with any peer. */
  public static DatagramEndpoint bind(Loop loop, Address local, Options options)
      throws IOException {
    loop.checkOpen();
    return open(loop, BoundSocket.bind(local, Sockets.DATAGRAM, options), options);
  }

  /** Connects with the default options. */
  public static DatagramEndpoint connect(Loop loop, Address remote) throws IOException {
    return connect(loop, remote, Options.DEFAULT);
  }

  /**
   * Opens an endpoint that exchanges datagrams with {@linkplain #peer() one peer}, and hears when
   * the network refuses them. The kernel picks its local address.
   */
  public static DatagramEndpoint connect(Loop loop, Address remote, Options options)
      throws IOException {
    loop.checkOpen();
    int fd = Sockets.socket(resolved(remote).family(), Sockets.DATAGRAM | Sockets.NONBLOCK);
    try {
      options.applyTo(fd, remote.family(), Sockets.DATAGRAM);
      // This also has connect give the socket a name, without which it could not be answered.
      if (remote.family() == Address.Family.UNIX) DatagramSockets.receiveCredentials(fd);
      Sockets.connect(fd, remote);
      var endpoint = new DatagramEndpoint(loop, BoundSocket.adopt(fd, options), options, remote);
      endpoint.reconnects = endpoint.unix;
      return endpoint;
    } catch (IOException | RuntimeException e) {
      Descriptors.close(fd);
      throw e;
    }
  }

  /**
   * Takes over a socket that is bound, and perhaps connected; it is closed if this throws. Several
   * loops may each open a duplicate of one socket, and a datagram then wakes one of them.
   */
  public static DatagramEndpoint open(Loop loop, BoundSocket socket, Options options)
      throws IOException {
    try {
      if (Sockets.get(socket.descriptor(), SocketOption.SO_TYPE) != Sockets.DATAGRAM) {
        throw new IOException(
            "cannot receive on " + socket.address() + ": it is not a datagram socket");
      }
      return new DatagramEndpoint(loop, socket, options, remoteOf(socket));
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  private static @Nullable Address remoteOf(BoundSocket socket) throws SysException {
    try {
      return Sockets.remoteAddress(socket.descriptor());
    } catch (SysException e) {
      if (e.errno() != Errno.ENOTCONN) throw e;
      return null;
    }
  }

  private static Address resolved(Address address) {
    if (address.family() != Address.Family.UNRESOLVED) return address;
    throw new IllegalArgumentException(
        address + " is a host name; look it up first, with loop.offload(address::resolve, ...)");
  }

  /** Sets or replaces the handler. Until there is one, datagrams wait in the kernel. */
  public void handle(DatagramHandler handler) {
    loop.checkThread();
    lifecycle.handler = Objects.requireNonNull(handler);
    lifecycle.origin = Pulse.origin(loop, "handler");
    lifecycle.schedule();
  }

  /** Returns the peer of a connected endpoint. */
  public Peer peer() {
    if (remote != null) return remote;
    throw new IllegalStateException("the " + this + " is not connected; use peer(address)");
  }

  /** Returns a peer to send to from an endpoint that is not connected. Keep it to use again. */
  public Peer peer(Address address) {
    if (remote != null) {
      throw new IllegalStateException("the " + this + " is connected; use peer()");
    }
    Address.Family family = resolved(address).family();
    Address.Family own = localAddress().family();
    if (family != own && (own != Address.Family.IPV6 || family != Address.Family.IPV4)) {
      throw new IllegalArgumentException(
          "the " + this + " cannot send to " + address + ", which is of another family");
    }
    return new Peer(this, address, new Envelope(address));
  }

  /** Returns whether this has one {@linkplain #peer() peer}. */
  public boolean isConnected() {
    return remote != null;
  }

  /** Stops calls to {@code onDatagram} from now on. What overflows SO_RCVBUF meanwhile is lost. */
  public void pause() {
    loop.checkThread();
    inbound.setPaused(true);
  }

  /** Undoes {@link #pause}. */
  public void resume() {
    loop.checkThread();
    inbound.setPaused(false);
  }

  /**
   * Joins a multicast group. The endpoint must be bound to the group or to a wildcard.
   *
   * @param on the interface, or null for the one that the routing table gives
   */
  public void join(Address group, @Nullable NetworkInterface on) throws SysException {
    DatagramSockets.setMembership(descriptor(), resolved(group), indexOf(on), true);
  }

  /** Leaves a group that was joined with the same arguments. */
  public void leave(Address group, @Nullable NetworkInterface on) throws SysException {
    DatagramSockets.setMembership(descriptor(), resolved(group), indexOf(on), false);
  }

  /**
   * Sets how datagrams to groups are sent from now on.
   *
   * @param via the interface; at first null, for the one that the routing table gives
   * @param hops up to 255; at first 1, which keeps them on the local network
   * @param loopBack whether members on this host get them too; at first true
   */
  public void multicast(@Nullable NetworkInterface via, int hops, boolean loopBack)
      throws SysException {
    if (hops < 0 || hops > 255) {
      throw new IllegalArgumentException("hops must be from 0 to 255, not " + hops);
    }
    int fd = descriptor();
    outbound.flush();
    DatagramSockets.setMulticast(fd, localAddress().family(), indexOf(via), hops, loopBack);
  }

  private static int indexOf(@Nullable NetworkInterface chosen) {
    return chosen == null ? 0 : chosen.getIndex();
  }

  /** Returns the counts, which stay readable after it has closed. */
  public Counts counts() {
    loop.checkThread();
    readKernelDrops();
    return new Counts(
        inbound.received, outbound.sent, outbound.dropped, inbound.dropped, kernelDrops);
  }

  private void readKernelDrops() {
    try {
      if (!lifecycle.isReleased()) kernelDrops = DatagramSockets.drops(fd());
    } catch (SysException _) {
      // A kernel or a sandbox with no SO_MEMINFO keeps the number to itself.
    }
  }

  /** Returns how much waits to be sent, with a charge for bookkeeping. */
  public long queuedBytes() {
    loop.checkThread();
    return outbound.queued();
  }

  /** Returns the address, with the port that the kernel chose if 0 was asked for. Any thread. */
  public Address localAddress() {
    return socket.address();
  }

  /** Returns the descriptor, to set an option. Do not read, write, close or keep it. */
  public int descriptor() {
    loop.checkThread();
    return fd();
  }

  /** Returns its loop. Any thread. */
  public Loop loop() {
    return loop;
  }

  /** Returns whether neither it nor its loop has been told to close. */
  public boolean isOpen() {
    loop.checkThread();
    return !lifecycle.isClosing();
  }

  /** Reports a failure to the loop, unless one was reported in the last ten seconds. */
  public void report(SysException problem) {
    loop.checkThread();
    lifecycle.report(problem);
  }

  /**
   * Stops receiving, sends what is queued and closes. The address is free at once if the kernel
   * takes it all; otherwise the rest has until {@link Options#lingerTimeout}. May be repeated.
   */
  @Override
  public void close() {
    if (isOpen()) lifecycle.close();
  }

  /** Closes as {@link #close} does. The result completes on the loop, after {@code onClose}. */
  public CompletableFuture<Void> shutdown() {
    close();
    return lifecycle.finished.copy();
  }

  void closeSocket() {
    readKernelDrops();
    socket.close();
  }

  int fd() {
    return socket.descriptor();
  }

  String nameOf(Envelope envelope) {
    if (envelope.hasPeer()) return envelope.peer().toString();
    return remote == null ? "a Unix socket that has no name" : remote.toString();
  }

  /** Returns whether a send that failed deserves a second try. */
  boolean recoverFrom(Errno errno) {
    if (remote == null) return false;
    // A connected UDP socket fails a send to tell of an ICMP error that an earlier one met.
    if (!unix) return true;
    if (!reconnects || (errno != Errno.ECONNREFUSED && errno != Errno.ENOTCONN)) return false;
    try {
      // The kernel disconnects a Unix socket whose peer has gone, and the peer may be back.
      return Sockets.connect(fd(), remote.address());
    } catch (SysException e) {
      lifecycle.failed(e);
      return false;
    }
  }

  @Override
  public String toString() {
    return "datagram endpoint on " + localAddress();
  }
}
