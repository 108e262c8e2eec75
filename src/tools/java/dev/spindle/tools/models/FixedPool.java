package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import java.io.IOException;
import java.util.concurrent.Executors;

/**
 * A fixed number of threads, each serving one client until it leaves. Threads are started once, and
 * no crowd can make more of them.
 *
 * <p>A silent client holds its thread as firmly as a busy one. So the pool's size is the most
 * clients that are served at once, and the rest wait in its queue, connected and unanswered.
 */
public final class FixedPool {
  private FixedPool() {}

  public static void serve(Address address, int threads) throws IOException {
    BlockingEcho.serve(address, Executors.newFixedThreadPool(threads));
  }
}
