package dev.spindle.loop;

import dev.spindle.loop.hook.Nanos;
import dev.spindle.loop.pulse.Lines;
import dev.spindle.loop.pulse.Origin;
import dev.spindle.loop.pulse.Part;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A loop's pending timers, in a four-way heap whose keys sit in an array of their own, so that
 * comparing touches no timer. The loop's thread only.
 *
 * <p>Most timers are timeouts that never fire, so the heap is disturbed as little as it can be. One
 * that is postponed stays under its old key, and is moved only if that key comes due. One that is
 * cancelled leaves its key behind as a gap, which the next new timer takes as if it had been
 * postponed from there. Gaps are swept out once they are the majority.
 */
final class Timers implements Part {
  private static final int PER_TURN = 4096;
  private static final int MIN_CAPACITY = 64;
  private static final int DUMPED = 25;

  private final Loop loop;
  private long[] keys = new long[MIN_CAPACITY];
  private @Nullable Timer[] heap = new Timer[MIN_CAPACITY];
  private int size;
  private int gaps;
  private int lastGap;
  private long nextOrder;
  private int phase;

  Timers(Loop loop) {
    this.loop = loop;
  }

  boolean isEmpty() {
    return size == 0;
  }

  /** Returns a time at or before the earliest deadline. */
  long earliest() {
    return keys[0];
  }

  void set(Timer timer, long deadline) {
    timer.deadline = deadline;
    timer.phase = phase;
    timer.order = nextOrder++;
    if (timer.index == Timer.IDLE) {
      if (lastGap >= size || heap[lastGap] != null) {
        if (size == keys.length) resize(size * 2);
        siftUp(size++, timer, deadline);
        return;
      }
      gaps--;
      place(lastGap, timer, keys[lastGap]);
    }
    if (deadline < keys[timer.index]) siftUp(timer.index, timer, deadline);
    else if (deadline == keys[timer.index]) siftDown(timer.index, timer, deadline);
  }

  void remove(Timer timer) {
    int index = timer.index;
    timer.index = Timer.IDLE;
    heap[index] = null;
    if (index == size - 1) size--;
    else if (index == 0) removeTop();
    else gaps++;
    lastGap = index;
    if (gaps > size / 2) sweep();
    if (size < keys.length / 8 && keys.length > MIN_CAPACITY) resize(keys.length / 2);
  }

  private void removeTop() {
    Timer last = heap[--size];
    heap[size] = null;
    if (size > 0) siftDown(0, last, keys[size]);
  }

  private void sweep() {
    int old = size;
    size = 0;
    gaps = 0;
    for (int i = 0; i < old; i++) {
      Timer timer = heap[i];
      heap[i] = null;
      if (timer != null) siftUp(size++, timer, timer.deadline);
    }
  }

  /** Fires what was due at {@code now}. A timer that is set meanwhile waits for the next turn. */
  void run(long now) {
    phase++;
    for (int budget = PER_TURN; budget > 0 && size > 0 && keys[0] <= now; budget--) {
      Timer timer = heap[0];
      if (timer == null) {
        gaps--;
        removeTop();
      } else if (timer.deadline > keys[0]) {
        siftDown(0, timer, timer.deadline);
      } else if (timer.phase == phase) {
        return;
      } else {
        long period = timer.periodNanos;
        if (period == 0) remove(timer);
        else set(timer, Nanos.plus(now - (now - timer.deadline) % period, period));
        loop.guard("a timer", timer.task);
      }
    }
  }

  @Override
  public void dump(Lines out) {
    record Due(long deadline, Timer timer) {}
    List<Due> pending = new ArrayList<>();
    for (Timer timer : heap) {
      if (timer != null) pending.add(new Due(timer.deadline, timer));
    }
    pending.sort(Comparator.comparingLong(Due::deadline));
    out.add(1, "timers: " + pending.size());
    long now = loop.now();
    for (Due due : pending.subList(0, Math.min(pending.size(), DUMPED))) {
      long millis = (due.deadline - now) / 1_000_000;
      long period = due.timer.periodNanos;
      out.add(
          2,
          (millis < 0 ? -millis + " ms overdue" : "in " + millis + " ms")
              + (period == 0 ? "" : ", every " + period / 1e6 + " ms")
              + ": "
              + Origin.unwrap(due.timer.task).getClass().getName());
    }
    out.more(2, pending.size() - DUMPED);
  }

  void clear() {
    for (int i = 0; i < size; i++) {
      Timer timer = heap[i];
      if (timer != null) timer.index = Timer.IDLE;
    }
    size = 0;
    gaps = 0;
    heap = new Timer[keys.length];
  }

  private void siftUp(int from, Timer timer, long key) {
    int hole = from;
    while (hole > 0) {
      int parent = (hole - 1) / 4;
      if (!precedes(timer, key, parent)) break;
      place(hole, heap[parent], keys[parent]);
      hole = parent;
    }
    place(hole, timer, key);
  }

  private void siftDown(int from, @Nullable Timer timer, long key) {
    int hole = from;
    for (int first; (first = hole * 4 + 1) < size; ) {
      int least = first;
      for (int child = first + 1, end = Math.min(first + 4, size); child < end; child++) {
        if (keys[child] <= keys[least] && precedes(heap[child], keys[child], least)) least = child;
      }
      if (precedes(timer, key, least)) break;
      place(hole, heap[least], keys[least]);
      hole = least;
    }
    place(hole, timer, key);
  }

  /**
   * An empty key may hide timers of the same key below it, so it goes before any that it ties with.
   */
  private boolean precedes(@Nullable Timer timer, long key, int index) {
    return key == keys[index] ? rank(timer, key) < rank(heap[index], key) : key < keys[index];
  }

  /** Returns the order among equal keys. A key is empty if no timer is to fire at it. */
  private static long rank(@Nullable Timer timer, long key) {
    return timer == null || timer.deadline > key ? -1 : timer.order;
  }

  private void place(int index, @Nullable Timer timer, long key) {
    keys[index] = key;
    heap[index] = timer;
    if (timer != null) timer.index = index;
  }

  private void resize(int capacity) {
    keys = Arrays.copyOf(keys, capacity);
    heap = Arrays.copyOf(heap, capacity);
  }
}
