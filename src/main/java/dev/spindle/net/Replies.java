package dev.spindle.net;

import dev.spindle.loop.hook.Unclaimed;
import java.util.ArrayDeque;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** The results that a connection awaits, handed over in the order that they were asked for. */
final class Replies {
  private final Connection connection;
  private final ArrayDeque<Reply> queue = new ArrayDeque<>(2);

  private static final class Reply {
    final CompletionStage<?> stage;
    @Nullable Callback<Connection> action;
    boolean running;

    Reply(CompletionStage<?> stage) {
      this.stage = stage;
    }
  }

  Replies(Connection connection) {
    this.connection = connection;
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  @SuppressWarnings("NullAway") // With no failure, the result is null only if T allows it.
  <T extends @Nullable Object> void add(CompletionStage<T> stage, Callback<? super T> callback) {
    Reply reply = new Reply(stage);
    connection.hub.loop.await(
        stage,
        (result, failure) -> {
          reply.action = failure == null ? c -> callback.accept(result) : c -> fail(failure);
          deliver();
        });
    queue.add(reply);
    connection.inbound.markAnswered();
    connection.inbound.suspend();
  }

  private void deliver() {
    // A reply stays in the queue while it runs, so that a close made earlier still waits for it.
    for (Reply reply; (reply = queue.peek()) != null && reply.action != null; ) {
      reply.running = true;
      Connection outer = connection.inbound.beginCause();
      try {
        reply.action.accept(connection);
      } catch (Throwable t) {
        fail(t);
      } finally {
        connection.inbound.endCause(outer);
      }
      queue.poll();
      connection.inbound.unsuspend();
    }
    connection.lifecycle.schedule();
  }

  /** Later replies are dropped: the peer would take one of them for the one that failed. */
  private void fail(Throwable failure) {
    abandonAll();
    connection.lifecycle.fail(failure);
  }

  void abandonAll() {
    for (Reply reply; (reply = queue.poll()) != null; ) {
      if (!reply.running) reply.stage.thenAccept(Unclaimed::release);
    }
  }
}
