package dev.spindle.net;

import dev.spindle.buffer.pool.Block;
import dev.spindle.buffer.pool.Output;
import dev.spindle.sys.Address;
import dev.spindle.sys.Memory;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Carries the bytes of a {@link Connection}, which does the buffering, back-pressure and closing
 * for every kind. Extend this only to put a layer such as TLS around another connection, with
 * {@link Connection#layer}.
 *
 * <p>It belongs to the loop's thread, and its connection releases it. The connection calls the
 * abstract methods, which must not run callbacks; the transport calls the final ones.
 */
public abstract class Transport {
  private @Nullable Connection connection;

  /** Makes a transport that has no connection yet. */
  protected Transport() {}

  /**
   * Sends as much as it can from {@link #takeOutput}. If some is left, call {@link #writable}
   * later.
   */
  protected abstract void flush();

  /** Input is wanted: undo any stop that was made when {@link #wantsInput} was false. */
  protected abstract void resumeInput();

  /**
   * Ends output after all that was taken, and returns whether that is done. If not, call {@link
   * #writable} later, and this is asked again.
   *
   * @param aboutToRelease whether {@link #release} follows at once if this returns true
   */
  protected abstract boolean endOutput(boolean aboutToRelease);

  /** Lets go of everything, cleanly or with a reset. This is the last call. */
  protected abstract void release(boolean reset);

  /** Returns how many bytes it has taken that the peer has not. A change counts as progress. */
  protected abstract long unsent();

  /** Returns the peer's address. Any thread may call this. */
  protected abstract Address remoteAddress();

  /** Returns this side's address. */
  protected abstract Address localAddress();

  /** Sends from native memory, and returns how much. Only a socket can. */
  int sendDirect(Memory from, int offset, int length) {
    return 0;
  }

  final void attach(Connection owner) {
    if (connection != null) throw new IllegalStateException("a transport serves one connection");
    connection = owner;
  }

  /** Returns the connection that this carries. */
  protected final Connection connection() {
    return Objects.requireNonNull(connection);
  }

  /** Returns {@link #unsent} for all that is under a layer: a connection and its transport. */
  protected static long unsentBy(Connection inner) {
    // The layer's deadlines ask several times in each idle timeout. They alone know whether a reply
    // is awaited, so this keeps the inner connection's own timeout from coming first.
    inner.lifecycle.inputMoved();
    return inner.outbound.queued() + inner.transport.unsent();
  }

  /**
   * Writes to the connection under a layer. The layer's own connection has already suspended the
   * cause of these bytes, so that is not done again.
   */
  protected static void writeTo(Connection inner, ByteBuffer bytes) {
    Hub hub = inner.hub;
    Connection cause = hub.cause;
    hub.cause = null;
    try {
      inner.outbound.write(bytes);
    } finally {
      hub.cause = cause;
    }
  }

  /** Sends what the connection under a layer has queued, and returns whether none is left. */
  protected static boolean drain(Connection inner) {
    inner.outbound.flush();
    return inner.outbound.queued() == 0;
  }

  /** Closes the connection under a layer once its output has left, with no wait for the peer. */
  protected static void closeWithoutLinger(Connection inner) {
    inner.inbound.end();
    inner.lifecycle.close();
  }

  /** Says that the connection is established. Until then, output only queues. */
  protected final void opened() {
    connection().lifecycle.establish();
  }

  /** Returns whether to pass input on. A little more is taken even when this is false. */
  protected final boolean wantsInput() {
    return connection().inbound.wantsBytes();
  }

  /** Passes on what remains in a buffer, which is copied and consumed. */
  protected final void received(ByteBuffer bytes) {
    connection().inbound.receive(bytes);
  }

  /**
   * Lends the start of some memory to the handler, and copies only what it leaves. This runs
   * callbacks, as {@link #settle} does, and needs a connection that is {@link #opened}.
   */
  protected final void receivedInPlace(Memory bytes, int length) {
    Hub hub = connection().hub;
    Connection cause = hub.cause;
    hub.cause = null;
    try {
      connection().inbound.receive(bytes, length);
    } finally {
      hub.cause = cause;
    }
  }

  /** Returns whether input is still to be handled, a reply is awaited, or output is to be taken. */
  protected final boolean isBusy() {
    Inbound inbound = connection().inbound;
    Outbound outbound = connection().outbound;
    return !inbound.wantsBytes()
        || inbound.isDue()
        || inbound.isSuspended()
        || outbound.queued() > 0
        || outbound.isDrainDue();
  }

  /** Returns whether a late reply may come, as {@link Connection#closeWhenAnswered} judges it. */
  protected final boolean mayOweReply() {
    Connection owner = connection();
    return owner.lifecycle.accepted && owner.outbound.isOpen() && owner.inbound.mayBeUnanswered();
  }

  /** Says that the peer has cleanly ended its output. */
  protected final void receivedEnd() {
    connection().inbound.end();
  }

  /** Says that nothing more can be sent or received. Input already passed on is still handled. */
  protected final void broken(ConnectionException failure) {
    connection().lifecycle.broken(failure);
    connection().inbound.end();
  }

  /** Says that nothing more can be sent. Input goes on until it is said to be over. */
  protected final void outputLost(ConnectionException failure) {
    connection().lifecycle.broken(failure);
  }

  /** Says that this side has given up on the connection. Input that is held is dropped. */
  protected final void aborted(ConnectionException failure) {
    connection().lifecycle.abort(failure);
  }

  /** Says that {@link #flush} or {@link #endOutput} can now get further. */
  protected final void writable() {
    connection().outbound.unblock();
  }

  /** Passes on {@link Handler#onShutdown}. */
  protected final void shuttingDown() {
    connection().lifecycle.notifyShutdown();
  }

  /**
   * Runs the connection's callbacks now rather than at the end of the turn, while its bytes are in
   * the cache. Call it only from a callback of the loop's, never from a method above.
   */
  protected final void settle() {
    settle(connection());
  }

  /** Does as {@link #settle()} for the connection under a layer. */
  protected static void settle(Connection which) {
    // The input under a layer is not the cause of what onOpen or onDrain writes. Suspending it
    // would deadlock a bulk upload to an echo.
    Connection cause = which.hub.cause;
    which.hub.cause = null;
    try {
      which.lifecycle.settleIfScheduled();
    } finally {
      which.hub.cause = cause;
    }
  }

  /** During {@link #flush}, moves queued output into a buffer. Returns how much; 0 is all of it. */
  protected final int takeOutput(ByteBuffer into) {
    Connection owner = connection();
    int before = into.position();
    while (into.hasRemaining() && owner.outbound.queued() > 0) {
      Output queue = owner.outbound.queue();
      if (queue.head() instanceof Block block) {
        int count = Math.min(block.size(), into.remaining());
        into.put(into.position(), block.memory().buffer(), block.start(), count);
        into.position(into.position() + count);
        queue.consume(count);
      } else if (queue.head() instanceof FileSegment file) {
        file.copyTo(into, owner);
      }
    }
    return into.position() - before;
  }
}
