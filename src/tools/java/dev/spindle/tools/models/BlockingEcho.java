package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Memory;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.util.concurrent.Executor;

/** The echo of every model that blocks a platform thread. They differ only in which thread. */
final class BlockingEcho {
  private BlockingEcho() {}

  /** Accepts for ever, and has {@code threads} run each client from its first byte to its last. */
  static void serve(Address address, Executor threads) throws IOException {
    Door door = Door.blocking(address);
    while (true) {
      int client = door.accept();
      if (client == Door.NOBODY) continue;
      try {
        threads.execute(() -> echo(client));
      } catch (OutOfMemoryError e) {
        // This is how the JVM says that the kernel would not give it a thread.
        Door.refuse(client, "out of threads");
      }
    }
  }

  private static void echo(int client) {
    Memory buffer = null;
    try {
      buffer = Buffers.take();
      for (int size; (size = Sockets.recv(client, buffer, 0, Buffers.BYTES)) > 0; ) {
        // Even a blocking send is short if a signal interrupts it.
        for (int sent = 0; sent < size; ) sent += Sockets.send(client, buffer, sent, size - sent);
      }
    } catch (SysException e) {
      // A reset ends this client and no other.
    } catch (OutOfMemoryError e) {
      Notices.once("refusing clients: out of memory");
    } finally {
      Descriptors.close(client);
      if (buffer != null) Buffers.give(buffer);
    }
  }
}
