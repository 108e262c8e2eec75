package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import java.io.IOException;
import java.util.concurrent.Executors;

/**
 * A thread for each client, kept for a minute afterwards in case another comes. Short clients no
 * longer pay for starting a thread, and nobody waits in a queue.
 *
 * <p>Nothing bounds the pool, so many clients at once cost what they do in {@link
 * ThreadPerConnection}.
 */
public final class CachedPool {
  private CachedPool() {}

  public static void serve(Address address) throws IOException {
    BlockingEcho.serve(address, Executors.newCachedThreadPool());
  }
}
