package dev.spindle.net;

import static dev.spindle.net.DatagramQueue.NO_DESCRIPTORS;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Loop;
import dev.spindle.loop.hook.Nanos;
import dev.spindle.sys.DatagramSockets;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Envelope;
import dev.spindle.sys.Errno;
import dev.spindle.sys.SendBatch;
import dev.spindle.sys.SysException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An endpoint's output: queues it, bounds it, and suspends whoever overfills it. */
final class DatagramOutbound {

  /** UDP seldom pushes back, so without this a sender that asks isWritable might never stop. */
  private static final int PER_TURN = 1024;

  private static final int MAX_QUEUE_BYTES = 512 << 20;
  private static final int MAX_SLOW_PEERS = 1024;
  private static final long MIN_RETRY_NANOS = 100_000;
  private static final long MAX_RETRY_NANOS = 100_000_000;

  long sent;
  long dropped;

  private final DatagramEndpoint endpoint;
  private final DatagramHub hub;
  private final Options options;
  private final Loop loop;

  /**
   * A Unix socket that is not connected is refused by each full peer apart, and epoll cannot say
   * when that peer has room. So it sends at once, and a peer that refuses gets a queue of its own,
   * which is tried again on a timer and holds nobody else up.
   */
  private final boolean queuesByPeer;

  private final Map<Envelope, DatagramQueue> slowPeers = new HashMap<>();

  /** Borrowed from the hub while there is something in it. */
  private @Nullable DatagramQueue shared;

  /** The longest datagram that may be part of a run. */
  private int maxRunLength;

  /** Whether the datagram that was last admitted joins the run before it. */
  private boolean continues;

  private long turn;
  private int takenThisTurn;
  private boolean turnSpent;
  private boolean drainDue;

  DatagramOutbound(DatagramEndpoint endpoint, int fd, boolean connected) {
    this.endpoint = endpoint;
    hub = endpoint.hub;
    options = endpoint.options;
    loop = endpoint.loop();
    queuesByPeer = endpoint.unix && !connected;
    maxRunLength = !endpoint.unix && DatagramSockets.canSendRuns(fd) ? Integer.MAX_VALUE : 0;
  }

  boolean send(Envelope to, Input in) {
    int length = in.size();
    DatagramQueue queue = admit(to, length);
    if (queue == null) in.skip(length);
    else in.read(queue.bytes(), queue.place(), length);
    return add(queue, to, length, NO_DESCRIPTORS);
  }

  boolean send(Envelope to, byte[] bytes, int offset, int length) {
    DatagramQueue queue = admit(to, length);
    if (queue != null) queue.bytes().put(queue.place(), bytes, offset, length);
    return add(queue, to, length, NO_DESCRIPTORS);
  }

  boolean send(Envelope to, ByteBuffer bytes) {
    int length = bytes.remaining();
    DatagramQueue queue = admit(to, length);
    if (queue != null) queue.bytes().put(queue.place(), bytes, bytes.position(), length);
    bytes.position(bytes.limit());
    return add(queue, to, length, NO_DESCRIPTORS);
  }

  boolean sendDescriptors(Envelope to, byte[] bytes, int[] descriptors) throws SysException {
    SendBatch.checkDescriptors(descriptors.length);
    int[] copies = new int[descriptors.length];
    int made = 0;
    DatagramQueue queue = null;
    try {
      for (; made < copies.length; made++) copies[made] = Descriptors.duplicate(descriptors[made]);
      queue = admit(to, bytes.length);
    } finally {
      while (queue == null && made > 0) Descriptors.close(copies[--made]);
    }
    if (queue != null) queue.bytes().put(queue.place(), bytes);
    return add(queue, to, bytes.length, copies);
  }

  /** Makes a place for a datagram and returns its queue, or drops it and returns null. */
  private @Nullable DatagramQueue admit(Envelope to, int length) {
    if (!endpoint.isOpen()) {
      dropped++;
      return null;
    }
    DatagramQueue queue = queueOf(to);
    continues = queue != null && queue.continuesRun(to, length, maxRunLength);
    // Flushing only between runs keeps each one whole.
    if (queue != null
        && !queue.blocked
        && (isOver(queue, length) || (!continues && isRipe(queue)))) {
      flush();
      queue = shared;
      continues = false;
    }
    if (isOver(queue, length)) return refuse(to, length, "sendmmsg", Errno.ENOBUFS);
    try {
      if (queue == null) {
        queue = hub.takeQueue();
        shared = queue;
      }
      queue.reserve(length);
      return queue;
    } catch (OutOfMemoryError e) {
      return refuse(to, length, "mmap", Errno.ENOMEM);
    }
  }

  private @Nullable DatagramQueue refuse(Envelope to, int length, String call, Errno errno) {
    dropped++;
    if (endpoint.lifecycle.wantsFailure()) {
      String attempt = "queue a datagram of " + length + " bytes for " + endpoint.nameOf(to);
      endpoint.lifecycle.failed(new SysException(attempt, call, errno.number()));
    }
    return null;
  }

  private @Nullable DatagramQueue queueOf(Envelope to) {
    return slowPeers.isEmpty() ? shared : slowPeers.get(to);
  }

  private boolean isRipe(DatagramQueue queue) {
    return queue.runs() >= SendBatch.MAX_MESSAGES || queue.size() > options.highWaterBytes;
  }

  /** The loop's limit spares an endpoint that is keeping up, which is not to blame. */
  private boolean isOver(@Nullable DatagramQueue queue, int length) {
    long limit = Math.min(options.maxOutputBytes, MAX_QUEUE_BYTES);
    if (queue == null) return length > limit;
    return queue.size() + length > limit
        || hub.queuedBytes + length > hub.streams.memoryLimit.maxBytes;
  }

  /**
   * Ends every send, and returns whether the datagram was taken. It comes after the copy, so that
   * one which throws cannot leave an earlier datagram's bytes to be sent in its place.
   */
  private boolean add(@Nullable DatagramQueue queue, Envelope to, int length, int[] descriptors) {
    spendTurn();
    if (queue == null) return false;
    if (!continues) queue.startRun(to, length, descriptors);
    queue.add(length);
    if (queue.blocked) {
      if (queue.size() > options.highWaterBytes) queue.full = true;
      if (queue.full) suspendCause(queue);
    } else if (queuesByPeer) {
      flush();
    } else {
      endpoint.lifecycle.schedule();
    }
    return true;
  }

  private void spendTurn() {
    if (turn != loop.turns()) {
      turn = loop.turns();
      takenThisTurn = 0;
    }
    takenThisTurn++;
  }

  private void suspendCause(DatagramQueue queue) {
    Source cause = hub.streams.source();
    // One client that does not read must not stop a server from hearing the others.
    if (cause == null || (queuesByPeer && cause instanceof DatagramInbound)) return;
    if (queue.waiters.add(cause)) cause.suspend();
  }

  boolean isWritable(Envelope to) {
    if (!endpoint.isOpen()) return false;
    DatagramQueue queue = queueOf(to);
    if (queue != null && queue.full) return false;
    if (turn != loop.turns() || takenThisTurn < PER_TURN) return true;
    turnSpent = true;
    endpoint.lifecycle.wakeAt(loop.now());
    return false;
  }

  /** Returns whether the handler should hear of a drain, which is then no longer due. */
  boolean takeDrain() {
    if (turnSpent && (turn != loop.turns() || takenThisTurn < PER_TURN)) {
      turnSpent = false;
      drainDue = true;
    } else if (turnSpent) {
      endpoint.lifecycle.wakeAt(loop.now());
    }
    boolean due = drainDue;
    drainDue = false;
    return due;
  }

  boolean isEmpty() {
    return shared == null && slowPeers.isEmpty();
  }

  long queued() {
    long bytes = shared == null ? 0 : shared.size();
    for (DatagramQueue queue : slowPeers.values()) bytes += queue.size();
    return bytes;
  }

  boolean wantsRoom() {
    return shared != null && shared.blocked;
  }

  /** Hands the kernel what it will take, unless it is known to be full. This runs no callback. */
  void flush() {
    if (shared != null && !shared.blocked) flushShared();
  }

  /** Tries the socket, which may have room again. */
  void flushShared() {
    DatagramQueue queue = shared;
    if (queue == null) return;
    if (drain(queue)) {
      shared = null;
    } else if (queuesByPeer && slowPeers.size() < MAX_SLOW_PEERS) {
      slowPeers.put(new Envelope().set(queue.first().to), queue);
      shared = null;
    } else if (queuesByPeer) {
      String attempt = "queue datagrams for more than " + MAX_SLOW_PEERS + " peers";
      endpoint.lifecycle.failed(new SysException(attempt, "sendmmsg", Errno.ENOBUFS.number()));
      drop(queue);
      flushShared();
    }
  }

  /** Tries again each queue whose time has come, or all of them. */
  void retry(boolean all) {
    if (shared != null && (all || isDue(shared))) flushShared();
    if (slowPeers.isEmpty()) return;
    for (Iterator<DatagramQueue> each = slowPeers.values().iterator(); each.hasNext(); ) {
      DatagramQueue queue = each.next();
      if ((all || isDue(queue)) && drain(queue)) each.remove();
    }
  }

  private boolean isDue(DatagramQueue queue) {
    if (!queue.blocked || queue.retryAt <= loop.now()) return true;
    endpoint.lifecycle.wakeAt(queue.retryAt);
    return false;
  }

  /** Returns whether the queue is now empty, in which case the hub has it back. */
  private boolean drain(DatagramQueue queue) {
    long before = queue.size();
    boolean room = true;
    while (room && !queue.isEmpty()) room = sendBatch(queue);
    if (!room) awaitRoom(queue, queue.size() < before);
    if (queue.size() <= options.highWaterBytes / 2) releaseWaiters(queue);
    if (!queue.isEmpty()) return false;
    queue.blocked = false;
    hub.give(queue);
    return true;
  }

  private boolean sendBatch(DatagramQueue queue) {
    DatagramQueue.Run first = queue.first();
    queue.fill(hub.sendBatch);
    try {
      int messages = hub.sendBatch.send(endpoint.fd());
      if (messages > 0 && first.split) {
        // It goes in pieces and would not go whole: the route's MTU or its device is the cause.
        maxRunLength = Math.min(maxRunLength, first.datagramLength - 1);
      }
      for (int i = 0; i < messages; i++) sent += queue.removeMessage();
      return messages > 0;
    } catch (SysException e) {
      refused(queue, first, e);
      return true;
    }
  }

  private void refused(DatagramQueue queue, DatagramQueue.Run run, SysException e) {
    Errno errno = e.errno();
    boolean mayBeGso = errno == Errno.EINVAL || errno == Errno.EMSGSIZE || errno == Errno.EIO;
    if (mayBeGso && run.count > 1 && !run.split) {
      run.split = true;
      return;
    }
    boolean again = !run.retried && endpoint.recoverFrom(errno);
    if (endpoint.lifecycle.wantsFailure()) {
      endpoint.lifecycle.failed(e.during("send to " + endpoint.nameOf(run.to)));
    }
    if (again) run.retried = true;
    else dropped += queue.removeMessage();
  }

  private void awaitRoom(DatagramQueue queue, boolean moved) {
    long now = loop.now();
    if (moved || !queue.blocked) queue.movedAt = now;
    queue.blocked = true;
    long stalled = now - queue.movedAt;
    if (stalled >= options.stallNanos) {
      String attempt = "send to " + endpoint.nameOf(queue.first().to) + " within the stall timeout";
      endpoint.lifecycle.failed(new SysException(attempt, "sendmmsg", Errno.ETIMEDOUT.number()));
      drop(queue);
      return;
    }
    long backOff = Math.clamp(stalled / 2, MIN_RETRY_NANOS, MAX_RETRY_NANOS);
    queue.retryAt = Nanos.plus(now, queuesByPeer ? backOff : options.stallNanos - stalled);
    endpoint.lifecycle.wakeAt(queue.retryAt);
    if (!queuesByPeer) endpoint.lifecycle.schedule();
  }

  private void releaseWaiters(DatagramQueue queue) {
    if (!queue.full) return;
    queue.full = false;
    drainDue = true;
    endpoint.lifecycle.schedule();
    queue.waiters.forEach(Source::unsuspend);
    queue.waiters.clear();
  }

  /** Gives up on what is queued. */
  void dropAll() {
    if (shared != null) drop(shared);
    slowPeers.values().forEach(this::drop);
    retry(true);
  }

  private void drop(DatagramQueue queue) {
    while (!queue.isEmpty()) dropped += queue.removeMessage();
  }
}
