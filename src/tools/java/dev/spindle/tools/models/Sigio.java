package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.util.BitSet;

/**
 * Signal-driven I/O. With O_ASYNC the kernel sends a signal when a socket becomes ready, so nothing
 * is scanned. Plain SIGIO neither queues nor names the socket; a real-time signal (F_SETSIG) does
 * both. A JVM has threads that would die of either, so the signal is aimed at this thread alone
 * (F_SETOWN_EX), which keeps it blocked and takes it with sigtimedwait. No handler ever runs.
 *
 * <p>Each event costs a system call to collect. A signal tells of a change, not of a state, so a
 * socket must be served until EAGAIN. The queue is bounded by {@code ulimit -i}: past that the
 * kernel drops events and sends one SIGIO, and every socket has to be tried.
 */
public final class Sigio {
  private static final int MAX_SIGNALS_PER_TURN = 1024;

  private final Door door;
  private final Clients<Client> clients = new Clients<>();

  /** The descriptors that have not said EAGAIN since their last signal. */
  private final BitSet ready = new BitSet();

  private Sigio(Door door) {
    this.door = door;
  }

  public static void serve(Address address) throws IOException {
    Calls.blockSignals();
    new Sigio(Door.nonBlocking(address)).run();
  }

  private void run() throws SysException {
    watch(door.fd);
    while (true) {
      takeSignals();
      for (int fd = ready.nextSetBit(0); fd >= 0; fd = ready.nextSetBit(fd + 1)) {
        ready.set(fd, fd == door.fd ? accept() : step(fd));
      }
    }
  }

  private void watch(int fd) throws SysException {
    Calls.signalThisThread(fd);
    // What arrived before now raised no signal.
    ready.set(fd);
  }

  private void takeSignals() throws SysException {
    for (int i = 0; i < MAX_SIGNALS_PER_TURN; i++) {
      int fd = Calls.takeSignal(/* wait= */ ready.isEmpty());
      if (fd == Calls.NO_SIGNAL) return;
      if (fd == Calls.OVERFLOW) {
        Notices.once("the signal queue overflowed, so every socket is tried; see `ulimit -i`");
        ready.set(0, Math.max(clients.end(), door.fd + 1));
      } else {
        ready.set(fd);
      }
    }
  }

  /** Returns whether to try again with no further signal, as {@link #step} does. */
  private boolean accept() throws SysException {
    for (int fd; (fd = door.accept()) != Door.NOBODY; ) {
      clients.put(fd, new Client(fd));
      watch(fd);
    }
    return door.isStuck();
  }

  private boolean step(int fd) {
    // A signal can outlive its socket. If the number has a new owner, that just gets EAGAIN.
    Client client = clients.get(fd);
    if (client == null) return false;
    Client.Step step = client.step();
    if (step == Client.Step.CLOSED) clients.remove(fd);
    return step == Client.Step.MOVED;
  }
}
