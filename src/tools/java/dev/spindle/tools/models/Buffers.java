package dev.spindle.tools.models;

import dev.spindle.sys.Memory;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * A page of native memory for each connection. Pages are reused, because the collector would unmap
 * them too late for a stream of short clients. Any thread may use it. It holds as many as were once
 * in use together.
 */
final class Buffers {
  static final int BYTES = 4096;

  private static final Deque<Memory> FREE = new ConcurrentLinkedDeque<>();

  private Buffers() {}

  static Memory take() {
    Memory buffer = FREE.poll();
    return buffer != null ? buffer : Memory.allocate(BYTES);
  }

  static void give(Memory buffer) {
    FREE.push(buffer);
  }
}
