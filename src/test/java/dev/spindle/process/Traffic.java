package dev.spindle.process;

import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Clients that repeat a request until they are closed. Closing throws if any request failed. */
final class Traffic implements AutoCloseable {
  private static final int CLIENTS = 4;
  private static final int MOST_EACH = 20_000;

  final Set<String> answers = ConcurrentHashMap.newKeySet();
  private final AtomicInteger answered = new AtomicInteger();
  private final List<Future<?>> clients = new ArrayList<>();
  private volatile boolean closed;

  Traffic(Callable<String> request) {
    for (int i = 0; i < CLIENTS; i++) {
      clients.add(
          Rig.inBackground(() -> {
            for (int made = 0; made < MOST_EACH && !closed; made++) {
              answers.add(request.call());
              answered.incrementAndGet();
              // Leaves ports for other tests, and processor time for JVMs that are starting.
              LockSupport.parkNanos(3_000_000);
            }
            return null;
          }));
    }
  }

  void awaitMore(int count) throws Exception {
    int wanted = answered.get() + count;
    Await.until(
        count + " more answers",
        () -> answered.get() >= wanted || clients.stream().anyMatch(Future::isDone));
  }

  @Override
  public void close() {
    closed = true;
    try {
      for (Future<?> client : clients) Await.result(client);
    } catch (Exception e) {
      throw new AssertionError("a request was lost", e);
    }
  }
}
