package dev.spindle.loop;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A loop's pending timers, in a four-way heap whose keys sit in an array of their own, so that
 * comparing touches no timer. The loop's thread only.
 *
 * <p>Most resets postpone a timeout that never fires. Those leave the timer where it is under its
 * old key, and it is moved only if that key comes due.
 */
final class Timers {
  private static final int PER_TURN = 4096;
  private static final int MIN_CAPACITY = 64;

  private long[] keys = new long[MIN_CAPACITY];
  private @Nullable Timer[] heap = new Timer[MIN_CAPACITY];
  private int size;
  private long nextOrder;
  private int phase;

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
    if (timer.index == Timer.IDLE) {
      if (size == keys.length) resize(size * 2);
      timer.order = nextOrder++;
      siftUp(size++, timer, deadline);
    } else if (deadline < keys[timer.index]) {
      timer.order = nextOrder++;
      siftUp(timer.index, timer, deadline);
    }
  }

  void remove(Timer timer) {
    int hole = timer.index;
    timer.index = Timer.IDLE;
    Timer last = at(--size);
    heap[size] = null;
    if (hole < size) {
      long key = keys[size];
      if (hole > 0 && precedes(last, key, (hole - 1) / 4)) siftUp(hole, last, key);
      else siftDown(hole, last, key);
    }
    if (size < keys.length / 8 && keys.length > MIN_CAPACITY) resize(keys.length / 2);
  }

  /** Fires what was due at {@code now}. A timer that is set meanwhile waits for the next turn. */
  void run(Loop loop, long now) {
    phase++;
    for (int budget = PER_TURN; budget > 0 && size > 0 && keys[0] <= now; budget--) {
      Timer timer = at(0);
      if (timer.deadline > keys[0]) {
        timer.order = nextOrder++;
        siftDown(0, timer, timer.deadline);
        continue;
      }
      if (timer.phase == phase) return;
      long period = timer.periodNanos;
      if (period == 0) remove(timer);
      else set(timer, Timer.plus(now - (now - timer.deadline) % period, period));
      loop.guard("a timer", timer.task);
    }
  }

  void clear() {
    while (size > 0) remove(at(size - 1));
  }

  private void siftUp(int from, Timer timer, long key) {
    int hole = from;
    while (hole > 0) {
      int parent = (hole - 1) / 4;
      if (!precedes(timer, key, parent)) break;
      place(hole, at(parent), keys[parent]);
      hole = parent;
    }
    place(hole, timer, key);
  }

  private void siftDown(int from, Timer timer, long key) {
    int hole = from;
    for (int first; (first = hole * 4 + 1) < size; ) {
      int least = first;
      for (int child = first + 1, end = Math.min(first + 4, size); child < end; child++) {
        if (keys[child] < keys[least]
            || (keys[child] == keys[least] && at(child).order < at(least).order)) {
          least = child;
        }
      }
      if (precedes(timer, key, least)) break;
      place(hole, at(least), keys[least]);
      hole = least;
    }
    place(hole, timer, key);
  }

  private boolean precedes(Timer timer, long key, int index) {
    return key < keys[index] || (key == keys[index] && timer.order < at(index).order);
  }

  private void place(int index, Timer timer, long key) {
    keys[index] = key;
    heap[index] = timer;
    timer.index = index;
  }

  private Timer at(int index) {
    return Objects.requireNonNull(heap[index]);
  }

  private void resize(int capacity) {
    keys = Arrays.copyOf(keys, capacity);
    heap = Arrays.copyOf(heap, capacity);
  }
}
