package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import java.io.IOException;

/**
 * One client at a time. The thread that accepts a client also serves it, asleep in recv whenever
 * the client is silent.
 *
 * <p>Nothing is cheaper for one client. The second connects, because the kernel completes its
 * handshake and queues it, but hears nothing until the first has left.
 */
public final class Blocking {
  private Blocking() {}

  public static void serve(Address address) throws IOException {
    BlockingEcho.serve(address, Runnable::run);
  }
}
