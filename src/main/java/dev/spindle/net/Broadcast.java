package dev.spindle.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.loop.Loop;
import dev.spindle.loop.pulse.Pulse;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Sends each message to many connections, on any number of loops. A burst of messages crosses to
 * each loop once and reaches each subscriber in one write. All subscribers see one order, and none
 * sees part of a message unless its connection fails.
 *
 * <p>Any thread may publish. A subscriber that is slow never holds up the publisher or the others:
 * the {@link Policy} deals with it. There is nothing to close, and closed connections leave by
 * themselves.
 */
public final class Broadcast {
  /** What happens to a subscriber that has more than the backlog queued when a message is due. */
  public enum Policy {
    /** Reset its connection, so that it knows it has missed something. */
    DISCONNECT,
    /** Leave out messages until it catches up. */
    DROP,
    /** Leave out all but the latest message, and send that one when it catches up. */
    KEEP_LATEST
  }

  private static final int PATIENCE_SECONDS = 60;

  final Policy policy;
  final long backlogBytes;
  final LongAdder dropped = new LongAdder();

  /** One for each loop that has subscribers. This object's lock guards it and their batches. */
  final List<Audience> audiences = new ArrayList<>();

  /** Makes a broadcast that disconnects a subscriber with more than 1 MiB queued. */
  public Broadcast() {
    this(Policy.DISCONNECT, 1 << 20);
  }

  /** Makes a broadcast with a policy for subscribers that have more than this much queued. */
  public Broadcast(Policy policy, long backlogBytes) {
    if (backlogBytes < 0) {
      throw new IllegalArgumentException("the backlog cannot be " + backlogBytes);
    }
    this.policy = Objects.requireNonNull(policy);
    this.backlogBytes = backlogBytes;
  }

  /** Sends a connection whatever is published from now on. Call this on the connection's thread. */
  public synchronized void subscribe(Connection connection) {
    connection.loop().checkThread();
    Audience audience = audienceOn(connection.loop());
    if (audience == null) {
      audience = new Audience(this, connection.hub);
      audiences.add(audience);
    }
    audience.add(connection);
  }

  /** Sends a connection nothing more. Call this on the connection's thread. */
  public synchronized void unsubscribe(Connection connection) {
    connection.loop().checkThread();
    Audience audience = audienceOn(connection.loop());
    if (audience != null) audience.remove(connection);
  }

  private @Nullable Audience audienceOn(Loop loop) {
    for (Audience audience : audiences) {
      if (audience.hub.loop == loop) return audience;
    }
    return null;
  }

  /** Publishes text as UTF-8. */
  public void publish(String message) {
    publish(message.getBytes(UTF_8));
  }

  /**
   * Publishes a copy of a message, which each loop delivers as a task. If a loop falls 1 MiB
   * behind, the publisher is held back until it catches up: a handler's input is suspended, and a
   * fiber or an ordinary thread waits here. A timer or a task should look at {@link #isBehind}.
   *
   * @throws IllegalStateException if a loop is 64 MiB behind, or a quarter of the heap if that is
   *     less; then nobody gets the message
   */
  public void publish(byte[] message) {
    if (message.length == 0) return;
    CompletableFuture<Boolean> caughtUp;
    synchronized (this) {
      for (int i = 0; i < audiences.size(); i++) audiences.get(i).checkRoom();
      for (int i = audiences.size() - 1; i >= 0; i--) {
        if (!audiences.get(i).offer(message)) audiences.remove(i);
      }
      caughtUp = lag();
    }
    if (caughtUp != null) holdBack(caughtUp);
  }

  /** Returns whether a loop has more than 1 MiB still to deliver. */
  public synchronized boolean isBehind() {
    return lag() != null;
  }

  private @Nullable CompletableFuture<Boolean> lag() {
    for (int i = 0; i < audiences.size(); i++) {
      CompletableFuture<Boolean> caughtUp = audiences.get(i).lag();
      if (caughtUp != null) return caughtUp;
    }
    return null;
  }

  private static void holdBack(CompletableFuture<Boolean> caughtUp) {
    Pulse here = Pulse.current();
    if (here == null || !here.isHeldByCaller()) {
      waitFor(caughtUp);
      return;
    }
    Witness witness = here.part(Witness.class);
    if (witness == null || witness.hub.isClosing()) return;
    Hub hub = witness.hub;
    Source cause = hub.source();
    if (cause == null) return;
    hub.loop.await(caughtUp, (done, cancelled) -> cause.unsuspend());
    cause.suspend();
  }

  private static void waitFor(CompletableFuture<Boolean> caughtUp) {
    try {
      caughtUp.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException e) {
      // That loop has stopped, or is waiting for this thread. From here on only the cap applies.
      caughtUp.complete(false);
    }
  }

  /** Returns how many messages have been left out for slow subscribers, counted once for each. */
  public long dropped() {
    return dropped.sum();
  }
}
