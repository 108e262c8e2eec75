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
    return inner.outbound.queued() + inner.transport.unsent();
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

  /** Says that the peer has cleanly ended its output. */
  protected final void receivedEnd() {
    connection().inbound.end();
  }

  /** Says that nothing more can be sent or received. Input already passed on is still handled. */
  protected final void broken(ConnectionException failure) {
    connection().lifecycle.broken(failure);
    connection().inbound.end();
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
    connection().lifecycle.settleIfScheduled();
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
