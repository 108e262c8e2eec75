package dev.spindle.net;

import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Envelope;
import dev.spindle.sys.Memory;
import dev.spindle.sys.SendBatch;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Datagrams that wait to be sent, end to end in native memory. Neighbours of one length for one
 * peer form a run, which the kernel can take in one piece. The loop's thread only; {@link
 * DatagramOutbound} borrows it from the hub, and bounds it.
 */
final class DatagramQueue {
  static final int[] NO_DESCRIPTORS = {};

  /** What a run's own record is charged, so that empty datagrams fill a queue too. */
  static final int RUN_BYTES = 256;

  /** The kernel's UDP_MAX_SEGMENTS at its lowest, and a UDP payload less room for IP options. */
  private static final int MAX_RUN = 64;

  private static final int MAX_RUN_BYTES = 65_000;
  private static final int FIRST_BYTES = 256 * 1024;

  /** Datagrams of one length, but for a last one that may be shorter. */
  static final class Run {
    final Envelope to = new Envelope();
    int datagramLength;
    int count;

    /** The kernel refused it in one piece, so its datagrams go one by one. */
    boolean split;

    boolean retried;
    private int bytes;
    private int[] descriptors = NO_DESCRIPTORS;
    private @Nullable Run next;
  }

  /** The inputs that this has suspended. */
  final Set<Source> waiters = new HashSet<>();

  /** The kernel has taken all it can. */
  boolean blocked;

  /** Set above the high-water mark, and cleared at half of it. */
  boolean full;

  /** When the kernel last took a datagram, or first refused to. */
  long movedAt;

  long retryAt;

  private final DatagramHub hub;
  private Memory memory = Memory.allocate(FIRST_BYTES);
  private int start;
  private int end;
  private int runs;
  private @Nullable Run first;
  private @Nullable Run last;
  private @Nullable Run spare;
  private boolean grown;

  DatagramQueue(DatagramHub hub) {
    this.hub = hub;
  }

  boolean isEmpty() {
    return first == null;
  }

  int runs() {
    return runs;
  }

  long size() {
    return end - start + (long) runs * RUN_BYTES;
  }

  Run first() {
    return Objects.requireNonNull(first);
  }

  ByteBuffer bytes() {
    return memory.buffer();
  }

  /** Returns whether a datagram could join the last run. */
  boolean continuesRun(Envelope to, int length, int maxLength) {
    Run run = last;
    return run != null
        && length > 0
        && length <= run.datagramLength
        && run.datagramLength <= maxLength
        && run.bytes == run.count * run.datagramLength
        && run.count < MAX_RUN
        && run.bytes + length <= MAX_RUN_BYTES
        && !run.split
        && run.to.equals(to);
  }

  /** Starts a run, to which a datagram must be added at once. It owns the descriptors. */
  void startRun(Envelope to, int length, int[] descriptors) {
    Run run = spare == null ? new Run() : spare;
    spare = run.next;
    run.next = null;
    run.to.set(to);
    run.datagramLength = length;
    run.descriptors = descriptors;
    run.split = false;
    run.retried = false;
    if (last == null) first = run;
    else last.next = run;
    last = run;
    if (++runs > 2 * SendBatch.MAX_MESSAGES) grown = true;
    hub.queuedBytes += RUN_BYTES;
  }

  /** Adds to the last run a datagram whose content is already at {@link #place}. */
  void add(int length) {
    Run run = Objects.requireNonNull(last);
    run.count++;
    run.bytes += length;
    end += length;
    hub.queuedBytes += length;
  }

  /** Makes sure that a datagram fits at {@link #place}. */
  void reserve(int length) {
    if (length > memory.size() - end) makeRoom(length);
  }

  /** Returns where in {@link #bytes} the next datagram goes. */
  int place() {
    return end;
  }

  /** Half as much again as is held stays free, so that moving costs linear time in all. */
  private void makeRoom(int length) {
    int held = end - start;
    int wanted = held + held / 2 + length;
    Memory old = memory;
    if (wanted > old.size()) memory = Memory.allocate(wanted + held / 2);
    memory.buffer().put(0, old.buffer(), start, held);
    start = 0;
    end = held;
    if (memory == old) return;
    old.discard();
    grown = true;
  }

  /** Offers the batch as many messages from the front as it will take. */
  void fill(SendBatch batch) {
    int at = start;
    for (Run run = first; run != null; run = run.next) {
      int runEnd = at + run.bytes;
      do {
        int length = run.split ? Math.min(run.datagramLength, runEnd - at) : run.bytes;
        if (!batch.add(run.to, memory, at, length, run.datagramLength, run.descriptors)) return;
        at += length;
      } while (at < runEnd);
    }
  }

  /** Removes the first message, as {@link #fill} counts them, and returns its datagram count. */
  int removeMessage() {
    Run run = first();
    int count = run.split ? 1 : run.count;
    int length = run.split ? Math.min(run.datagramLength, run.bytes) : run.bytes;
    run.count -= count;
    run.bytes -= length;
    run.retried = false;
    start += length;
    hub.queuedBytes -= length;
    if (run.count == 0) removeRun(run);
    return count;
  }

  private void removeRun(Run run) {
    for (int fd : run.descriptors) Descriptors.close(fd);
    first = run.next;
    run.next = spare;
    spare = run;
    runs--;
    hub.queuedBytes -= RUN_BYTES;
    if (first != null) return;
    last = null;
    start = 0;
    end = 0;
  }

  /** Returns whether a burst has made it larger than is worth keeping. */
  boolean hasGrown() {
    return grown;
  }

  void discard() {
    memory.discard();
  }
}
