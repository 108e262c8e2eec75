package dev.spindle.tools.models;

import dev.spindle.sys.Errno;
import dev.spindle.sys.Memory;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The calls that only the models need, from native/models. Any thread may make them. Unlike the
 * library's, they trust their callers with bounds, which is why they are not public.
 */
final class Calls {
  static {
    load();
  }

  /** From {@link #takeSignal}: none is pending. */
  static final int NO_SIGNAL = -1;

  /** From {@link #takeSignal}: SIGIO, which says that signals were dropped. */
  static final int OVERFLOW = -2;

  /** A request's buffer starts with its struct aiocb, in this much room, and its data follows. */
  private static final int AIOCB_BYTES = 256;

  private static final int INTERRUPTED = -Errno.EINTR.number();

  private Calls() {}

  @SuppressWarnings("restricted")
  private static void load() {
    String name = "/META-INF/native/" + System.getProperty("os.arch") + "/libspindle-models.so";
    String folder = System.getProperty("spindle.tmpdir", System.getProperty("java.io.tmpdir"));
    try (InputStream packed = Calls.class.getResourceAsStream(name)) {
      if (packed == null) throw new IOException("this jar has no " + name);
      Path copy = Files.createTempFile(Path.of(folder), "spindle-models", ".so");
      try {
        Files.write(copy, packed.readAllBytes());
        System.load(copy.toAbsolutePath().toString());
      } finally {
        Files.delete(copy);
      }
    } catch (IOException e) {
      throw new UnsatisfiedLinkError("cannot load the models' native library: " + e);
    }
  }

  /** Returns zeroed memory in C's byte order. */
  static ByteBuffer struct(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }

  static native int fdSetSize();

  /** Waits, and leaves only the ready descriptors in the two sets. */
  static void select(int end, ByteBuffer readable, ByteBuffer writable) throws SysException {
    int result;
    do {
      result = select0(end, readable, writable);
    } while (result == INTERRUPTED);
    check(result, "select", "wait for sockets");
  }

  static void poll(ByteBuffer entries, int count, int timeoutMillis) throws SysException {
    int result;
    do {
      result = poll0(entries, count, timeoutMillis);
    } while (result == INTERRUPTED);
    check(result, "poll", "wait for sockets");
  }

  /** Blocks the real-time signal and SIGIO on this thread, so that they wait to be taken. */
  static void blockSignals() throws SysException {
    check(blockSignals0(), "pthread_sigmask", "block signals");
  }

  /** Has a socket send the real-time signal to this thread whenever it becomes ready. */
  static void signalThisThread(int fd) throws SysException {
    check(signalThisThread0(fd), "fcntl", "ask a socket for signals");
  }

  /** Returns the descriptor that a signal names, {@link #OVERFLOW} or {@link #NO_SIGNAL}. */
  static int takeSignal(boolean wait) throws SysException {
    int result = takeSignal0(wait);
    if (result == INTERRUPTED || result == -Errno.EAGAIN.number()) return NO_SIGNAL;
    check(result, "sigtimedwait", "wait for a signal");
    return result == Integer.MAX_VALUE ? OVERFLOW : result;
  }

  /** Sets the most threads that glibc may use. It must come before the first request. */
  static native void aioInit(int threads);

  /** Starts a read. Keep the buffer until it completes, which writes {@code fd} to {@code pipe}. */
  static void aioRead(int fd, Memory buffer, int pipe) throws SysException {
    int result =
        aioStart0(false, fd, buffer.buffer(), AIOCB_BYTES, buffer.size() - AIOCB_BYTES, pipe);
    check(result, "aio_read", "start a read");
  }

  /** Starts a write of a range of what {@link #aioRead} put in the buffer. */
  static void aioWrite(int fd, Memory buffer, int offset, int length, int pipe)
      throws SysException {
    int result = aioStart0(true, fd, buffer.buffer(), AIOCB_BYTES + offset, length, pipe);
    check(result, "aio_write", "start a write");
  }

  static boolean aioInProgress(Memory buffer) {
    return aioError0(buffer.buffer()) == Errno.EINPROGRESS.number();
  }

  /** Returns what a completed request moved: 0 at the end of input, and -1 if it failed. */
  static int aioResult(Memory buffer) {
    return aioReturn0(buffer.buffer());
  }

  private static void check(int result, String call, String attempt) throws SysException {
    if (result < 0) throw new SysException(attempt, call, -result);
  }

  private static native int select0(int end, ByteBuffer readable, ByteBuffer writable);

  private static native int poll0(ByteBuffer entries, int count, int timeoutMillis);

  private static native int blockSignals0();

  private static native int signalThisThread0(int fd);

  private static native int takeSignal0(boolean wait);

  private static native int aioStart0(
      boolean write, int fd, ByteBuffer buffer, int offset, int length, int pipe);

  private static native int aioError0(ByteBuffer buffer);

  private static native int aioReturn0(ByteBuffer buffer);
}
