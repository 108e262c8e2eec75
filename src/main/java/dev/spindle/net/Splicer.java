package dev.spindle.net;

import dev.spindle.buffer.pool.Pool;
import dev.spindle.loop.pulse.Tally;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Memory;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads for one direction of a {@link Relay}, moving bulk through a pipe straight to the other
 * socket. What that socket will not take is read back out of the pipe and goes the ordinary way. So
 * the pipe is empty between events, one serves a whole loop, and back-pressure needs nothing new.
 */
final class Splicer implements SocketTransport.Reader {
  /** Under this, copying is cheaper than a pipe. */
  private static final int BULK_BYTES = 16 * 1024;

  private static final int SPLICES_PER_TURN = 8;

  /** Twice this much at a time costs the kernel a quarter more for each byte. */
  private static final int STEP_BYTES = 2 * Pool.PACKET_BYTES;

  private final Connection from;
  private final SocketTransport target;
  private final IntConsumer counter;
  private final Pipe pipe;
  private boolean bulk;

  Splicer(Connection from, SocketTransport target, IntConsumer counter) {
    this.from = from;
    this.target = target;
    this.counter = counter;
    pipe = from.loop().local(Pipe.class, loop -> new Pipe());
  }

  @Override
  public int read(int fd) throws SysException {
    Memory buffer = from.hub.readBuffer;
    Descriptors.Pair ends = bulk && nothingIsAhead() ? pipe.ends() : null;
    for (int i = 0; ends != null && i < SPLICES_PER_TURN; i++) {
      int count = fill(fd, ends);
      // splice also gives 0 or EAGAIN at an urgent mark, so only recv can tell the end of input.
      if (count <= 0 && i == 0) break;
      if (count <= 0) return Descriptors.AGAIN;
      bulk = i > 0 || count >= BULK_BYTES;
      int left = count - drain(ends, count);
      if (left > 0) return pipe.takeBack(ends, buffer, left);
      if (count < STEP_BYTES || i == SPLICES_PER_TURN - 1) return Descriptors.AGAIN;
    }
    int count = Sockets.recv(fd, buffer, 0, STEP_BYTES);
    bulk = count >= BULK_BYTES;
    return count;
  }

  private boolean nothingIsAhead() {
    return from.inbound.inbox.held() == 0
        && from.isOpen()
        && target.connection().outbound.isClear();
  }

  private int fill(int fd, Descriptors.Pair ends) throws SysException {
    try {
      return Descriptors.splice(fd, ends.second(), STEP_BYTES);
    } catch (SysException e) {
      if (!pipe.isRefusal(e)) throw e;
      return Descriptors.AGAIN;
    }
  }

  private int drain(Descriptors.Pair ends, int count) {
    from.lifecycle.inputMoved();
    try {
      int sent = Math.max(0, Descriptors.splice(ends.first(), target.fd(), count));
      if (sent > 0) target.connection().lifecycle.outputMoved();
      // What is left is counted when it goes the ordinary way.
      from.hub.tally.add(Tally.BYTES_IN, sent);
      from.hub.tally.add(Tally.BYTES_OUT, sent);
      counter.accept(sent);
      return sent;
    } catch (SysException e) {
      if (!pipe.isRefusal(e)) target.sendFailed(e);
      return 0;
    }
  }

  /** A loop's pipe, made when it is first needed. The loop closes it. */
  private static final class Pipe implements AutoCloseable {
    /** A pipe fills by slots, a page or less each, so it needs more room than the bytes moved. */
    private static final int CAPACITY_BYTES = 1 << 20;

    private Descriptors.@Nullable Pair ends;
    private boolean refused;

    /** Returns null if the relay must copy, as it must while descriptors are short. */
    Descriptors.@Nullable Pair ends() {
      try {
        if (ends == null && !refused) {
          ends = Descriptors.pipe();
          Descriptors.resizePipe(ends.first(), CAPACITY_BYTES);
        }
      } catch (SysException _) {
        // No pipe means copying, and a small pipe means more calls. Neither loses anything.
      }
      return refused ? null : ends;
    }

    /** Notes whether the kernel or a sandbox will not splice at all. */
    boolean isRefusal(SysException e) {
      boolean refusal =
          switch (e.errno()) {
            case EINVAL, ENOSYS, EPERM -> true;
            default -> false;
          };
      refused |= refusal;
      return refusal;
    }

    int takeBack(Descriptors.Pair full, Memory into, int count) throws SysException {
      int done = 0;
      try {
        while (done < count) {
          done += Math.max(0, Descriptors.read(full.first(), into, done, count - done));
        }
        return count;
      } finally {
        // Bytes left in the pipe would reach the next relay's peer.
        if (done < count) close();
      }
    }

    @Override
    public void close() {
      if (ends == null) return;
      Descriptors.close(ends.first());
      Descriptors.close(ends.second());
      ends = null;
    }
  }
}
