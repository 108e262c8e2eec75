package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import java.io.IOException;

/**
 * A new thread for each client. A blocked call now holds up only its own client, and the code is
 * still a plain loop.
 *
 * <p>Each connection pays for starting a thread and keeps its stack, and each message pays for a
 * context switch. It gives out when the kernel has no more threads to give.
 */
public final class ThreadPerConnection {
  private ThreadPerConnection() {}

  public static void serve(Address address) throws IOException {
    BlockingEcho.serve(address, client -> new Thread(client).start());
  }
}
