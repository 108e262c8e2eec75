package dev.spindle.dist;

import dev.spindle.support.Rig;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.SysException;

/** What {@link DistributionTest} runs in JVMs of their own. */
final class Programs {
  private Programs() {}

  /** Makes a descriptor ready for each token, and prints the events of one wait. */
  static final class Batch {
    public static void main(String[] tokens) throws SysException {
      int epoll = Epoll.create();
      for (String token : tokens) {
        int fd = Descriptors.eventfd();
        Descriptors.increment(fd);
        Epoll.add(epoll, fd, Epoll.IN, Long.parseUnsignedLong(token, 16));
      }
      Epoll.Events events = new Epoll.Events(tokens.length);
      for (int i = 0, ready = Epoll.await(epoll, events, 0); i < ready; i++) {
        if (events.bits(i) == Epoll.IN) System.out.println(Long.toHexString(events.token(i)));
      }
    }
  }

  /** Runs each named server on a free port, all at once and in one class loader. */
  static final class Together {
    public static void main(String[] names) throws Exception {
      Object port = new String[] {"0"};
      for (String name : names) {
        Rig.inBackground(
            () -> Class.forName(name).getMethod("main", String[].class).invoke(null, port));
      }
      System.in.read();
    }
  }
}
