package dev.spindle.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.loop.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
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
   * Publishes a copy of a message, which each loop delivers as a task. If the loops fall 1 MiB
   * behind while a subscriber's loop is handling input, that input is suspended until they catch
   * up.
   *
   * @throws IllegalStateException if a loop is 64 MiB behind; then nobody gets the message
   */
  public synchronized void publish(byte[] message) {
    if (message.length == 0) return;
    Hub here = null;
    for (int i = 0; i < audiences.size(); i++) {
      Audience audience = audiences.get(i);
      audience.checkRoom();
      if (audience.hub.loop.isCurrent()) here = audience.hub;
    }
    for (int i = audiences.size() - 1; i >= 0; i--) {
      if (!audiences.get(i).offer(message, here)) audiences.remove(i);
    }
  }

  /** Returns how many messages have been left out for slow subscribers, counted once for each. */
  public long dropped() {
    return dropped.sum();
  }
}
