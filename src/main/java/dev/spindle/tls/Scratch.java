package dev.spindle.tls;

import dev.spindle.loop.Loop;
import dev.spindle.sys.Memory;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The buffers that a loop's TLS connections share. They are taken for one call and given back,
 * because calls overlap: a handler writes while it is lent plaintext, and a fiber writes while a
 * callback is parked. The loop's thread only; there are as many as calls have ever overlapped.
 */
final class Scratch implements AutoCloseable {
  /** The plaintext of one delivery. A longer read from a socket takes two. */
  private static final int PLAIN_BYTES = 192 * 1024;

  private static final int CIPHER_BYTES = 96 * 1024;

  private final ArrayDeque<Buffers> spare = new ArrayDeque<>();

  /** Room for plaintext and for ciphertext. */
  static final class Buffers {
    /** Always native: the JDK's engine only copies to and from it, and a handler reads it here. */
    final Memory memory = Memory.allocate(PLAIN_BYTES);

    final ByteBuffer plain = memory.buffer().duplicate();
    private @Nullable ByteBuffer heap;
    private @Nullable ByteBuffer direct;

    /** Returns an empty buffer for ciphertext. */
    ByteBuffer cipher(boolean nativeMemory) {
      if (nativeMemory) {
        if (direct == null) direct = ByteBuffer.allocateDirect(CIPHER_BYTES);
        return direct.clear();
      }
      if (heap == null) heap = ByteBuffer.allocate(CIPHER_BYTES);
      return heap.clear();
    }
  }

  private Scratch() {}

  static Scratch of(Loop loop) {
    return loop.local(Scratch.class, _ -> new Scratch());
  }

  Buffers take() {
    Buffers buffers = spare.pollLast();
    if (buffers == null) buffers = new Buffers();
    buffers.plain.clear();
    return buffers;
  }

  void give(Buffers buffers) {
    spare.addLast(buffers);
  }

  /** Does nothing: the loop closes its connections after this, and they still send. */
  @Override
  public void close() {}
}
