package dev.spindle.net;

import static dev.spindle.net.DatagramQueue.NO_DESCRIPTORS;

import dev.spindle.loop.Loop;
import dev.spindle.sys.DatagramSockets;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Envelope;
import dev.spindle.sys.Errno;
import dev.spindle.sys.ReceiveBatch;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An endpoint's input: receives a batch, lends it a datagram at a time, and holds it back. */
final class DatagramInbound implements Source {

  private static final int PER_TURN = 256;

  /** More than a sender's default SO_SNDBUF, which is what bounds a Unix datagram. */
  private static final int UNIX_ROOM = 256 * 1024;

  private static final int MAX_KNOWN_PEERS = 65_536;

  /** The thread that is inside onDatagram, if any. */
  private @Nullable Thread borrower;

  /** The addresses of the current message. */
  final Envelope envelope = new Envelope();

  long received;
  long dropped;

  final DatagramEndpoint endpoint;
  private final DatagramHub hub;
  private final Loop loop;
  private final int room;
  private final Map<Envelope, Peer> knownPeers = new HashMap<>();

  /** The peer of a connected Unix socket, whose own name for itself may mean nothing here. */
  private final @Nullable Peer onlyPeer;

  /** Borrowed from the hub while some of it is not yet handled. */
  private @Nullable ReceiveBatch batch;

  private int messages;
  private int nextMessage;

  // What is left of the current message. An empty one still holds a datagram.
  private boolean inMessage;
  private int at;
  private int end;
  private int datagramLength;
  private int[] descriptors = NO_DESCRIPTORS;

  /** How many full queues hold input back. The user's pause is apart. */
  private int suspensions;

  private boolean paused;
  private long turn;
  private int budget = PER_TURN;

  DatagramInbound(DatagramEndpoint endpoint, int fd, @Nullable Peer remote) throws SysException {
    this.endpoint = endpoint;
    hub = endpoint.hub;
    loop = endpoint.loop();
    room = endpoint.unix ? UNIX_ROOM : ReceiveBatch.MIN_ROOM;
    onlyPeer = endpoint.unix ? remote : null;
    if (endpoint.unix) {
      DatagramSockets.receiveCredentials(fd);
    } else {
      DatagramSockets.receiveDestinations(fd, endpoint.localAddress());
      DatagramSockets.receiveOwnGroupsOnly(fd, endpoint.localAddress().family());
      DatagramSockets.receiveRuns(fd);
    }
  }

  boolean isFlowing() {
    return !paused && suspensions == 0 && endpoint.lifecycle.isReadyForInput();
  }

  /** Returns whether the calling thread is inside this endpoint's onDatagram. */
  boolean isLentHere() {
    return borrower == Thread.currentThread();
  }

  void setPaused(boolean on) {
    if (paused != on) endpoint.lifecycle.schedule();
    paused = on;
  }

  @Override
  public void suspend() {
    suspensions++;
  }

  @Override
  public void unsuspend() {
    if (--suspensions == 0) endpoint.lifecycle.schedule();
  }

  /** Takes a batch from the socket, unless part of the last one is still waiting. */
  void read() {
    if (batch != null) return;
    nextMessage = 0;
    messages = 0;
    try {
      batch = hub.takeBatch();
      messages = batch.receive(endpoint.fd(), room);
    } catch (OutOfMemoryError e) {
      // Were this to reach the loop, it would close the watch, and the endpoint would go deaf.
      endpoint.lifecycle.failed(
          new SysException("receive on the " + endpoint, "mmap", Errno.ENOMEM.number()));
    } catch (SysException e) {
      // On a connected socket this is the network's answer to a datagram that we sent.
      boolean connected = endpoint.isConnected();
      endpoint.lifecycle.failed(
          e.during(connected ? "reach " + endpoint.peer() : "receive on the " + endpoint));
    }
  }

  /** Offers what is held, with this as the cause of whatever the handler sends. */
  void deliver() {
    ReceiveBatch held = batch;
    if (held == null) return;
    if (turn != loop.turns()) budget = PER_TURN;
    turn = loop.turns();
    hub.streams.datagramCause = this;
    while (budget > 0 && isFlowing() && (inMessage || nextMessage < messages)) {
      budget--;
      if (inMessage || openMessage(held, nextMessage++)) offer(held);
    }
    hub.streams.datagramCause = null;
    if (!endpoint.isOpen()) discardRest(held);
    if (!inMessage && nextMessage == messages) {
      batch = null;
      hub.give(held);
    } else if (isFlowing()) {
      endpoint.lifecycle.wakeAt(loop.now());
    }
  }

  /** Returns false, having dropped the message, if it did not arrive whole. */
  private boolean openMessage(ReceiveBatch held, int index) {
    int length = held.length(index);
    if (onlyPeer == null) held.envelope(index, envelope);
    if (endpoint.unix) descriptors = held.descriptors(index);
    if (length > room || (endpoint.unix && held.lostDescriptors(index))) {
      closeDescriptors();
      dropped++;
      String attempt = "receive a datagram of " + length + " bytes from " + peer();
      Errno errno = length > room ? Errno.EMSGSIZE : Errno.EMFILE;
      endpoint.lifecycle.failed(new SysException(attempt, "recvmmsg", errno.number()));
      return false;
    }
    at = held.offset(index);
    end = at + length;
    datagramLength = held.datagramLength(index);
    return true;
  }

  private void offer(ReceiveBatch held) {
    int from = at;
    at = Math.min(at + datagramLength, end);
    inMessage = at < end;
    received++;
    // A view that was used again would show this peer's bytes to whoever had kept it. Storing it
    // nowhere lets the compiler leave out the allocation where it can see the whole handler.
    Datagram datagram = new Datagram(endpoint, held.memory().buffer(), from, at);
    borrower = Thread.currentThread();
    try {
      endpoint.lifecycle.handler.onDatagram(datagram);
    } catch (Throwable t) {
      endpoint.lifecycle.handlerThrew(t);
    } finally {
      datagram.recall();
      borrower = null;
      if (descriptors.length > 0) closeDescriptors();
    }
  }

  private void discardRest(ReceiveBatch held) {
    inMessage = false;
    for (; nextMessage < messages; nextMessage++) {
      descriptors = held.descriptors(nextMessage);
      closeDescriptors();
    }
  }

  private void closeDescriptors() {
    for (int fd : takeDescriptors()) Descriptors.close(fd);
  }

  int[] takeDescriptors() {
    int[] taken = descriptors;
    descriptors = NO_DESCRIPTORS;
    return taken;
  }

  Sockets.Credentials credentials() {
    Sockets.Credentials found = Objects.requireNonNull(batch).credentials(nextMessage - 1);
    if (found == null) throw new IllegalStateException("only Unix datagrams carry credentials");
    return found;
  }

  Peer peer() {
    Peer peer = onlyPeer == null ? knownPeers.get(envelope) : onlyPeer;
    if (peer == null) {
      // Anybody can make up addresses, so this is a cache and not a register.
      if (knownPeers.size() == MAX_KNOWN_PEERS) knownPeers.clear();
      peer = new Peer(endpoint, envelope.peer(), new Envelope().set(envelope));
      knownPeers.put(peer.envelope, peer);
    }
    return peer;
  }
}
