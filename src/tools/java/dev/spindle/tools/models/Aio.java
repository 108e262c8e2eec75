package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Memory;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.nio.ByteOrder;

/**
 * POSIX asynchronous I/O. The other models ask when a call can be made; this one starts a read or a
 * write with its buffer, and is told when it has completed.
 *
 * <p>The kernel takes no part in that: glibc makes an ordinary blocking call on a thread of its
 * own. A read of a silent socket keeps its thread, so with the default of 20 threads, 20 silent
 * clients would stop the server. Sized for the connections, it is a thread for each after all, plus
 * a short-lived one to announce each completion, and a list of requests under one lock.
 */
public final class Aio {
  private static final int SWEEP_MILLIS = 1000;

  private final Clients<Transfer> transfers = new Clients<>();

  /** Each completion writes its descriptor here. There is no aio_accept, so poll waits for both. */
  private final Descriptors.Pair completions = Descriptors.pipe();

  private final Memory completed = Buffers.take();

  /** A client, which always has one request in flight. Until that ends, the buffer is glibc's. */
  private static final class Transfer {
    final Memory buffer = Buffers.take();
    int received;
    int sent;
  }

  private Aio() throws SysException {
    // A full pipe must delay a completion and not drop it.
    Descriptors.setNonBlocking(completions.second(), false);
    completed.buffer().order(ByteOrder.nativeOrder());
  }

  public static void serve(Address address) throws IOException {
    Calls.aioInit(/* threads= */ Descriptors.limit());
    new Aio().run(Door.nonBlocking(address));
  }

  private void run(Door door) throws SysException {
    PollSet set = new PollSet();
    int doorIndex = set.add(door.fd, PollSet.IN);
    int pipeIndex = set.add(completions.first(), PollSet.IN);
    long swept = System.nanoTime();
    while (true) {
      set.poll(SWEEP_MILLIS);
      if (set.isReady(doorIndex)) accept(door);
      if (set.isReady(pipeIndex)) {
        int size = Descriptors.read(completions.first(), completed, 0, Buffers.BYTES);
        for (int at = 0; at < size; at += Integer.BYTES) finish(completed.buffer().getInt(at));
      }
      // With no thread to announce a completion, glibc fails the request and tells nobody.
      if (System.nanoTime() - swept > SWEEP_MILLIS * 1_000_000L) {
        for (int fd = 0; fd < transfers.end(); fd++) finish(fd);
        swept = System.nanoTime();
      }
    }
  }

  private void accept(Door door) {
    for (int fd; (fd = door.accept()) != Door.NOBODY; ) {
      Transfer transfer = new Transfer();
      transfers.put(fd, transfer);
      start(fd, transfer);
    }
  }

  /** Starts to write what is owed, or else to read. */
  private void start(int fd, Transfer transfer) {
    int owed = transfer.received - transfer.sent;
    try {
      if (owed > 0) Calls.aioWrite(fd, transfer.buffer, transfer.sent, owed, completions.second());
      else Calls.aioRead(fd, transfer.buffer, completions.second());
    } catch (SysException e) {
      Notices.once("refusing clients: " + e.getMessage());
      close(fd, transfer);
    }
  }

  private void finish(int fd) {
    Transfer transfer = transfers.get(fd);
    if (transfer == null || Calls.aioInProgress(transfer.buffer)) return;
    int count = Calls.aioResult(transfer.buffer);
    if (count <= 0) {
      close(fd, transfer);
      return;
    }
    if (transfer.sent < transfer.received) {
      transfer.sent += count;
    } else {
      transfer.received = count;
      transfer.sent = 0;
    }
    start(fd, transfer);
  }

  private void close(int fd, Transfer transfer) {
    transfers.remove(fd);
    Descriptors.close(fd);
    Buffers.give(transfer.buffer);
  }
}
