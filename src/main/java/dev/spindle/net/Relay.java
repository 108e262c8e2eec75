package dev.spindle.net;

import dev.spindle.buffer.Input;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Joins two connections, so that each one's input is the other's output. An end of input is passed
 * on as an end, and a failure as a reset after the bytes before it. Between two plain sockets, bulk
 * moves by splice and never enters the process.
 *
 * <p>It belongs to the connections' loop, and closes both of them. Their back-pressure bounds it.
 */
public final class Relay {
  private final Direction forward;
  private final Direction backward;
  private final CompletableFuture<Relay> done = new CompletableFuture<>();
  private @Nullable ConnectionException failure;
  private int open = 2;

  private Relay(Connection first, Connection second) {
    forward = new Direction(first, second);
    backward = new Direction(second, first);
  }

  /**
   * Starts to relay between two connections of one loop; either may still be connecting. It
   * replaces their handlers, resumes them, and first forwards whatever those left unread.
   */
  public static Relay between(Connection first, Connection second) {
    if (first == second || first.loop() != second.loop()) {
      throw new IllegalArgumentException("a relay joins two different connections of one loop");
    }
    Relay relay = new Relay(first, second);
    relay.forward.start();
    relay.backward.start();
    return relay;
  }

  /** Returns how many bytes have been taken from the first connection for the second. */
  public long bytesFromFirst() {
    return forward.bytes;
  }

  /** Returns how many bytes have been taken from the second connection for the first. */
  public long bytesFromSecond() {
    return backward.bytes;
  }

  /** Returns the first failure of either connection, if there has been one. */
  public @Nullable ConnectionException failure() {
    return failure;
  }

  /** Returns a stage that completes on the loop once both connections have closed. */
  public CompletionStage<Relay> done() {
    return done.minimalCompletionStage();
  }

  private final class Direction implements Handler {
    private final Connection from;
    private final Connection to;
    long bytes;

    Direction(Connection from, Connection to) {
      this.from = from;
      this.to = to;
    }

    void start() {
      // The handler before this one may have been told of the close, or of the end, already.
      // Even a clean close then loses what the other side sends.
      if (from.lifecycle.index < 0 && from.lifecycle.handler != null) {
        var gone =
            new ConnectionException(
                CloseReason.BROKEN, from, "it closed before the relay began", null);
        from.loop().defer(() -> onClose(from, gone));
        return;
      }
      if (from.isOpen() && from.inbound.isOver()) {
        // What an onEnd leaves unread is not offered again.
        if (from.inbound.inbox.isLentHere()) onData(from, from.inbound.inbox);
        from.lifecycle.stopAwaitingAnswer();
        to.end();
      }
      from.handle(this);
      from.resume();
      if (from.transport instanceof SocketTransport source
          && to.transport instanceof SocketTransport target) {
        source.extras().reader = new Splicer(from, target, count -> bytes += count);
      }
    }

    @Override
    public void onData(Connection connection, Input in) {
      bytes += in.size();
      to.write(in);
    }

    @Override
    public void onEnd(Connection connection, Input rest) {
      to.end();
    }

    @Override
    public void onClose(Connection connection, @Nullable ConnectionException cause) {
      if (cause == null) {
        to.close();
      } else if (failure == null) {
        failure = cause;
        from.report(cause);
        to.fail(cause);
      }
      if (--open == 0) done.complete(Relay.this);
    }
  }
}
