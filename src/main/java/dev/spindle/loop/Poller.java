package dev.spindle.loop;

import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.SysException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A loop's epoll instance and the watches on it, found by descriptor. The loop's thread only. */
final class Poller {
  private static final int EVENTS_PER_TURN = 1024;
  private static final long WAKER_TOKEN = -1;

  final Waker waker;
  private final Loop loop;
  private final Epoll.Events ready = new Epoll.Events(EVENTS_PER_TURN);
  private final int epoll;
  private @Nullable Watch[] watches = new Watch[64];
  private int generation;
  private int crowdedFrom = halfOfTheDescriptors();

  Poller(Loop loop) throws SysException {
    this.loop = loop;
    epoll = Epoll.create();
    try {
      waker = new Waker(epoll, WAKER_TOKEN);
    } catch (SysException e) {
      Descriptors.close(epoll);
      throw e;
    }
  }

  Watch add(int fd, int events, Watch.Callback callback) throws SysException {
    Watch watch = new Watch(this, fd, ++generation, events, callback);
    Epoll.add(epoll, fd, events, watch.token());
    if (fd >= watches.length) watches = Arrays.copyOf(watches, fd + fd / 2);
    watches[fd] = watch;
    // The kernel hands out the lowest free number, so a high one means that the table is filling.
    if (fd >= crowdedFrom) {
      crowdedFrom = Integer.MAX_VALUE;
      loop.prepareToReport();
    }
    return watch;
  }

  private static int halfOfTheDescriptors() {
    try {
      return Descriptors.limit() / 2;
    } catch (SysException e) {
      return 0;
    }
  }

  void modify(Watch watch, int events) throws SysException {
    if (!holds(watch)) throw new IllegalStateException("the watch is closed");
    Epoll.modify(epoll, watch.fd, events, watch.token());
  }

  void remove(Watch watch) {
    if (!holds(watch)) return;
    watches[watch.fd] = null;
    try {
      Epoll.remove(epoll, watch.fd);
    } catch (SysException e) {
      loop.report("a descriptor was closed before its watch; close the watch first", e);
    }
  }

  private boolean holds(Watch watch) {
    loop.checkThread();
    return find(watch.fd) == watch;
  }

  private @Nullable Watch find(int fd) {
    return fd >= 0 && fd < watches.length ? watches[fd] : null;
  }

  int poll(long timeoutNanos) throws SysException {
    return Epoll.await(epoll, ready, timeoutNanos);
  }

  void dispatch(int from, int to) {
    for (int i = from; i < to; i++) {
      long token = ready.token(i);
      Watch watch = find((int) token);
      if (watch == null || watch.generation != (int) (token >>> 32)) continue;
      loop.tally.beat();
      try {
        watch.callback.ready(ready.bits(i));
      } catch (Throwable t) {
        remove(watch);
        loop.report(
            "the callback of descriptor " + watch.fd + " threw, and its watch is closed", t);
      }
    }
  }

  void close() {
    watches = new Watch[0];
    waker.release();
    Descriptors.close(epoll);
  }
}
