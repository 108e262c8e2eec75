package dev.spindle.net;

import dev.spindle.loop.Loop;
import dev.spindle.sys.ReceiveBatch;
import dev.spindle.sys.SendBatch;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * What the datagram endpoints of one loop share. They borrow their buffers here, so an idle one
 * owns none. The loop's thread only; the loop closes it, and it closes them.
 */
final class DatagramHub implements AutoCloseable {
  private static final Duration TRIM_DELAY = Duration.ofSeconds(5);

  final Hub streams;
  final SendBatch sendBatch = new SendBatch();
  final Set<DatagramEndpoint> endpoints = new LinkedHashSet<>();

  /** What all the send queues hold together. */
  long queuedBytes;

  private final ArrayDeque<ReceiveBatch> spareBatches = new ArrayDeque<>();
  private final ArrayDeque<DatagramQueue> spareQueues = new ArrayDeque<>();
  private boolean trimDue;

  private DatagramHub(Loop loop) {
    streams = Hub.of(loop);
  }

  static DatagramHub of(Loop loop) {
    loop.checkOpen();
    return loop.local(DatagramHub.class, DatagramHub::new);
  }

  ReceiveBatch takeBatch() {
    ReceiveBatch spare = spareBatches.pollLast();
    return spare == null ? new ReceiveBatch() : spare;
  }

  void give(ReceiveBatch batch) {
    spareBatches.addLast(batch);
    if (spareBatches.size() > 1) trimLater();
  }

  DatagramQueue takeQueue() {
    DatagramQueue spare = spareQueues.pollLast();
    return spare == null ? new DatagramQueue(this) : spare;
  }

  void give(DatagramQueue empty) {
    spareQueues.addLast(empty);
    if (spareQueues.size() > 1 || empty.hasGrown()) trimLater();
  }

  private void trimLater() {
    if (!trimDue) streams.loop.after(TRIM_DELAY, () -> trim(1));
    trimDue = true;
  }

  private void trim(int kept) {
    trimDue = false;
    while (spareBatches.size() > kept) spareBatches.removeFirst().memory().discard();
    while (spareQueues.size() > kept
        || (!spareQueues.isEmpty() && spareQueues.getFirst().hasGrown())) {
      spareQueues.removeFirst().discard();
    }
  }

  @Override
  public void close() {
    for (DatagramEndpoint endpoint : List.copyOf(endpoints)) endpoint.lifecycle.closeWithLoop();
    trim(0);
  }
}
