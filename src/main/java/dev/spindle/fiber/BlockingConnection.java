package dev.spindle.fiber;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.codec.Decoder;
import dev.spindle.loop.Loop;
import dev.spindle.loop.hook.Settings;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import dev.spindle.sys.OpenFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Connection} whose calls wait. On a fiber of its loop they cost no hand-off. Any other
 * thread may make them too, at the price of a trip to the loop for each read. The loop's own
 * callbacks cannot, apart from {@link #close}, {@link #fail} and {@link #abort}.
 *
 * <p>A read and a write can wait at the same time. Several readers, or several writers, take turns
 * a whole call each. Whoever makes it closes it, except that {@link Fibers#serve} closes its own.
 * The connection's {@link Options} bound it.
 *
 * <p>Once the connection has failed, calls throw its {@link ConnectionException}; after a close on
 * this side, a {@link java.net.SocketException}. An interrupted call throws {@link
 * java.io.InterruptedIOException} and leaves the connection open: a read has then taken nothing,
 * and a write may have sent a part.
 */
public final class BlockingConnection implements Closeable {
  final Link link;

  private BlockingConnection(Connection connection) {
    link = new Link(connection);
  }

  /** Becomes a connection's handler. Call this on its loop. */
  public static BlockingConnection of(Connection connection) {
    return new BlockingConnection(connection);
  }

  /** Connects with the default options. */
  public static BlockingConnection connect(Loop loop, Address address) throws IOException {
    return connect(loop, address, Options.DEFAULT);
  }

  /** Connects, and waits until the connection is established. */
  public static BlockingConnection connect(Loop loop, Address address, Options options)
      throws IOException {
    return open(loop, () -> Net.connect(loop, address, options));
  }

  /** Makes a new connection on the loop, one with TLS say, and waits until it is established. */
  public static BlockingConnection open(Loop loop, Callable<Connection> opener) throws IOException {
    var opening =
        new Waiters.InLine(loop) {
          @Nullable BlockingConnection made;

          @Override
          boolean attempt() throws Exception {
            if (made == null) made = of(opener.call());
            return made.link.hasOpened();
          }

          @Override
          Waiters line() {
            return Objects.requireNonNull(made).link.watchers();
          }
        };
    if (opening.await()) return Objects.requireNonNull(opening.made);
    if (opening.made != null) opening.made.abort();
    throw Wait.interruptedIo();
  }

  /** Reads into an array. See {@link #read(byte[], int, int)}. */
  public int read(byte[] into) throws IOException {
    return read(into, 0, into.length);
  }

  /** Waits for at least one byte, and returns how many it read, or -1 at the end of input. */
  public int read(byte[] into, int offset, int maxLength) throws IOException {
    Objects.checkFromIndexSize(offset, maxLength, into.length);
    return maxLength == 0 ? 0 : link.reading.read(into, offset, maxLength);
  }

  /**
   * Waits for a whole message, and returns it, or null at the end of input. The decoder may be run
   * by the loop. Bad or truncated input throws, and leaves output open for a last reply.
   */
  public <T> @Nullable T read(Decoder<T> decoder) throws IOException {
    return link.reading.read(decoder);
  }

  /**
   * Waits for input without taking any, so that an idle connection needs no buffer.
   *
   * @return how many bytes can be read without waiting, or -1 at the end of input
   */
  public int awaitInput() throws IOException {
    Reading reading = link.reading;
    reading.lock();
    try {
      if (!reading.await()) throw Wait.interruptedIo();
      return reading.found();
    } finally {
      reading.unlock();
    }
  }

  /**
   * Writes all input, until its end, to a connection on the same loop or to this one. It holds no
   * buffer while it waits, and leaves the target open.
   *
   * @return how many bytes it copied
   */
  public long transferTo(BlockingConnection target) throws IOException {
    Reading reading = link.reading;
    if (target.link.reading.loop != reading.loop) {
      throw new IllegalArgumentException(
          "the " + target + " is on another loop; copy between the streams instead");
    }
    return reading.transferTo(target.link);
  }

  /**
   * Sets how long each later read may wait before it throws {@link
   * java.net.SocketTimeoutException}, which loses no input: {@link Options#NEVER} at first.
   */
  public void readTimeout(Duration timeout) {
    link.reading.timeoutNanos = Settings.nanos("readTimeout", timeout);
  }

  /** Writes an array. */
  public void write(byte[] bytes) throws IOException {
    write(bytes, 0, bytes.length);
  }

  /**
   * Writes part of an array, of any length. It waits while the connection is not writable, and
   * returns when the last piece is queued; the loop sends that without a flush.
   */
  public void write(byte[] bytes, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    if (link.takesAtOnce(length) && link.connection.write(bytes, offset, length)) return;
    link.writing().write(bytes, offset, length);
  }

  /** Writes what remains in a buffer, and moves its position to its limit. */
  public void write(ByteBuffer bytes) throws IOException {
    if (link.takesAtOnce(bytes.remaining()) && link.connection.write(bytes)) return;
    link.writing().write(bytes, 0, bytes.remaining());
  }

  /** Writes text as UTF-8. */
  public void write(String text) throws IOException {
    write(text.getBytes(UTF_8));
  }

  /** Writes a whole file. See {@link #sendFile(OpenFile, long, long)}. */
  public void sendFile(OpenFile file) throws IOException {
    sendFile(file, 0, file.size());
  }

  /** Queues part of a file once there is room. This takes the file over, even if it throws. */
  public void sendFile(OpenFile file, long position, long length) throws IOException {
    link.writing().write(file, position, length);
  }

  /** Returns a view of the input. Closing it closes the connection. */
  public InputStream inputStream() {
    return new Streams.In(this);
  }

  /** Returns a view of the output, which needs no flush. Closing it closes the connection. */
  public OutputStream outputStream() {
    return new Streams.Out(this);
  }

  /** Ends output after what has been written. Input goes on. */
  public void end() throws IOException {
    link.writing().end();
  }

  /** Wakes its waiters, and begins a {@linkplain Connection#close clean close}. Does not wait. */
  @Override
  public void close() {
    closeWith(link.connection::close);
  }

  /** Wakes its waiters, and {@linkplain Connection#fail fails} the connection. Does not wait. */
  public void fail(Throwable cause) {
    closeWith(() -> link.connection.fail(cause));
  }

  /** Wakes its waiters, drops what is queued and resets the connection. Does not wait. */
  public void abort() {
    closeWith(link.connection::abort);
  }

  private void closeWith(Runnable how) {
    link.outputOver = true;
    Wait.runOn(
        link.connection.loop(),
        () -> {
          link.markClosedHere();
          how.run();
        });
  }

  /**
   * Waits until the connection has closed, and throws if it did not close cleanly. After {@link
   * #close}, this is how to know that the loop is no longer needed to send what was written.
   */
  public void awaitClosed() throws IOException {
    Wait closing =
        new Waiters.InLine(link.connection.loop()) {
          @Override
          boolean attempt() throws IOException {
            return link.hasClosed();
          }

          @Override
          Waiters line() {
            return link.watchers();
          }
        };
    if (!closing.await()) throw Wait.interruptedIo();
  }

  /** Returns whether its listener is shutting down, so that it should finish and close soon. */
  public boolean isShuttingDown() {
    return link.shuttingDown;
  }

  /** Returns the connection, for its addresses and its loop. Leave its input and handler alone. */
  public Connection connection() {
    return link.connection;
  }

  @Override
  public String toString() {
    return link.connection.toString();
  }
}
