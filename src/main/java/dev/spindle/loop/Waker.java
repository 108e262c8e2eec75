package dev.spindle.loop;

import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.SysException;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicInteger;

/** Ends a loop's sleep from any thread, without a lock, and with no system call if it is awake. */
final class Waker {
  private final int eventfd;
  private final AtomicInteger asleep = new AtomicInteger();

  // The loop, and each thread that is writing. The last one out closes the descriptor, so that a
  // late write cannot land in a file that has taken its number.
  private final AtomicInteger users = new AtomicInteger(1);

  Waker(int epoll, long token) throws SysException {
    eventfd = Descriptors.eventfd();
    try {
      // Each write is a new edge, so the counter never has to be read.
      Epoll.add(epoll, eventfd, Epoll.IN | Epoll.ET, token);
    } catch (SysException e) {
      Descriptors.close(eventfd);
      throw e;
    }
  }

  /** A full fence: the caller must look for work once more before it sleeps. */
  void markAsleep() {
    asleep.set(1);
  }

  void markAwake() {
    asleep.lazySet(0);
  }

  /** The caller has already published its work with a volatile write. */
  void wake() {
    if (asleep.get() == 0 || !asleep.compareAndSet(1, 0) || !acquire()) return;
    try {
      Descriptors.increment(eventfd);
    } catch (SysException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    } finally {
      release();
    }
  }

  private boolean acquire() {
    for (int count; (count = users.get()) > 0; ) {
      if (users.compareAndSet(count, count + 1)) return true;
    }
    return false;
  }

  void release() {
    if (users.decrementAndGet() == 0) Descriptors.close(eventfd);
  }
}
