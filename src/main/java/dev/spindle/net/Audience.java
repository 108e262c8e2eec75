package dev.spindle.net;

import dev.spindle.loop.hook.Errand;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The subscribers of a {@link Broadcast} on one loop, and the batches of messages on their way to
 * it. The broadcast's lock guards the batches; the subscribers are the loop's alone.
 */
final class Audience {
  /** One batch is a turn's budget, and the policy is applied between two. */
  private static final int BATCH_BYTES = 32 * 1024;

  private static final long BEHIND_BYTES = 1 << 20;
  private static final long MAX_WAITING_BYTES = Math.min(64 << 20, Holding.MAX_BYTES / 2);
  private static final Duration CATCH_UP_CHECK = Duration.ofMillis(10);

  private static final class Batch {
    long number;
    byte[] bytes = new byte[0];
    int size;
    int messages;
    int lastStart;
    boolean sealed;
  }

  private static final class Subscriber {
    long firstBatch;

    /** The batch whose last message it is owed, under {@link Broadcast.Policy#KEEP_LATEST}. */
    @Nullable Batch owed;
  }

  final Hub hub;
  private final Broadcast broadcast;
  private final ArrayDeque<Batch> batches = new ArrayDeque<>();
  private long nextNumber;
  private long waitingBytes;
  private @Nullable CompletableFuture<Boolean> caughtUp;

  private final Map<Connection, Subscriber> subscribers = new LinkedHashMap<>();
  private int pruneAt = 64;
  private boolean checkPending;

  Audience(Broadcast broadcast, Hub hub) {
    this.broadcast = broadcast;
    this.hub = hub;
  }

  void add(Connection connection) {
    if (subscribers.size() >= pruneAt) {
      // Delivery drops closed connections, but a quiet broadcast may see many come and go.
      subscribers.keySet().removeIf(each -> !each.outbound.isOpen());
      pruneAt = Math.max(64, 2 * subscribers.size());
    }
    Subscriber subscriber = new Subscriber();
    subscriber.firstBatch = nextNumber;
    if (!batches.isEmpty()) batches.getLast().sealed = true;
    subscribers.putIfAbsent(connection, subscriber);
  }

  void remove(Connection connection) {
    subscribers.remove(connection);
  }

  void checkRoom() {
    if (waitingBytes > MAX_WAITING_BYTES) {
      throw new IllegalStateException(
          "cannot publish: a loop is more than " + MAX_WAITING_BYTES + " bytes behind");
    }
  }

  /** Returns false if the loop has closed. */
  boolean offer(byte[] message) {
    if (batches.isEmpty() && !deliverLater()) return false;
    Batch batch = batches.peekLast();
    if (batch == null || batch.sealed || batch.size + (long) message.length > BATCH_BYTES) {
      batch = new Batch();
      batch.number = nextNumber++;
      batches.add(batch);
    }
    int size = batch.size + message.length;
    if (size > batch.bytes.length) batch.bytes = Arrays.copyOf(batch.bytes, size + batch.size);
    System.arraycopy(message, 0, batch.bytes, batch.size, message.length);
    batch.lastStart = batch.size;
    batch.size = size;
    batch.messages++;
    waitingBytes += message.length;
    return true;
  }

  /** If it is behind, returns what completes when it has caught up. */
  @Nullable CompletableFuture<Boolean> lag() {
    if (waitingBytes <= BEHIND_BYTES) return null;
    if (caughtUp == null) caughtUp = new CompletableFuture<>();
    return caughtUp;
  }

  private boolean deliverLater() {
    return Errand.tryOn(hub.loop, this::deliver);
  }

  private void deliver() {
    for (boolean again = true; again; ) {
      Batch batch;
      synchronized (broadcast) {
        batch = batches.remove();
        waitingBytes -= batch.size;
        if (waitingBytes <= BEHIND_BYTES / 2 && caughtUp != null) {
          caughtUp.complete(true);
          caughtUp = null;
        }
        // A loop that is closing takes no further task, so it delivers the rest now.
        again = !batches.isEmpty() && !deliverLater();
      }
      send(batch);
    }
  }

  private void send(Batch batch) {
    Iterator<Map.Entry<Connection, Subscriber>> all = subscribers.entrySet().iterator();
    while (all.hasNext()) {
      Map.Entry<Connection, Subscriber> entry = all.next();
      Connection connection = entry.getKey();
      Subscriber subscriber = entry.getValue();
      if (batch.number < subscriber.firstBatch) continue;
      if (!connection.outbound.isOpen()) {
        all.remove();
      } else if (isSlow(connection)) {
        leaveOut(batch, connection, subscriber);
      } else {
        payOwed(connection, subscriber);
        connection.outbound.write(batch.bytes, 0, batch.size);
        // Sent now, one pooled block serves every subscriber and stays in the cache.
        connection.outbound.flush();
      }
    }
  }

  private boolean isSlow(Connection connection) {
    return connection.outbound.queued() > broadcast.backlogBytes;
  }

  private void leaveOut(Batch batch, Connection connection, Subscriber subscriber) {
    switch (broadcast.policy) {
      case DISCONNECT ->
          connection.lifecycle.abort(
              CloseReason.OUTPUT_LIMIT,
              "it fell more than " + broadcast.backlogBytes + " bytes behind a broadcast");
      case DROP -> broadcast.dropped.add(batch.messages);
      case KEEP_LATEST -> {
        broadcast.dropped.add(subscriber.owed == null ? batch.messages - 1 : batch.messages);
        subscriber.owed = batch;
        checkAgainSoon();
      }
    }
  }

  private static void payOwed(Connection connection, Subscriber subscriber) {
    Batch owed = subscriber.owed;
    subscriber.owed = null;
    if (owed != null) {
      connection.outbound.write(owed.bytes, owed.lastStart, owed.size - owed.lastStart);
    }
  }

  /** onDrain belongs to the user's handler, so a timer looks for those who have caught up. */
  private void checkAgainSoon() {
    if (checkPending) return;
    checkPending = true;
    hub.loop.after(
        CATCH_UP_CHECK,
        () -> {
          checkPending = false;
          subscribers.forEach((connection, subscriber) -> {
            if (subscriber.owed != null && isSlow(connection)) checkAgainSoon();
            else payOwed(connection, subscriber);
          });
        });
  }
}
