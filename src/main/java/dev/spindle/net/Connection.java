package dev.spindle.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Loop;
import dev.spindle.loop.Workers;
import dev.spindle.sys.Address;
import dev.spindle.sys.OpenFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * A stream of bytes in both directions: TCP, a Unix socket, TLS, or a pair in memory.
 *
 * <p>It belongs to its loop's thread; a call from another throws. Its {@link Handler} closes it, or
 * else the peer, a limit in its {@link Options} or the loop does. No method here runs a callback.
 *
 * <p>A {@code write} copies the bytes, and the loop sends them before it next waits. A write that
 * leaves more than {@link Options#highWaterBytes} queued suspends its cause, the connection or
 * endpoint whose input is being handled, until this one has drained. It returns false, and drops
 * the bytes, once output is over: after {@link #end}, {@link #close} or a failure.
 */
public final class Connection {
  final Hub hub;
  final Options options;
  final Transport transport;
  final Inbound inbound = new Inbound(this);
  final Outbound outbound = new Outbound(this);
  final Lifecycle lifecycle = new Lifecycle(this);

  /** Made by the first {@link #await}. */
  @Nullable Replies replies;

  Connection(Hub hub, Options options, Transport transport) {
    this.hub = hub;
    this.options = Objects.requireNonNull(options);
    this.transport = transport;
    transport.attach(this);
    hub.add(this);
  }

  /**
   * Sets the handler, or replaces it between two messages: the new one is offered what the old one
   * left. Nothing is read until there is one.
   */
  public void handle(Handler handler) {
    checkThread();
    lifecycle.setHandler(Objects.requireNonNull(handler));
  }

  /**
   * Says that the handler owes no reply, and is about to be replaced. The next one hears of an end
   * that this one has heard, and {@link #closeWhenAnswered} judges it by its own input alone.
   */
  public void handOver() {
    checkThread();
    inbound.handOver();
  }

  /**
   * Takes from an input that is lent for one call, on the caller's thread.
   *
   * @param <T> the type of what it reads
   */
  @FunctionalInterface
  public interface InputReader<T extends @Nullable Object> {
    /** Reads, and returns a result. The input may be empty. */
    T read(Input in) throws IOException;
  }

  /**
   * Lends what the handler has left unread to a reader, at once, even while paused. This is for
   * code that pulls its input, as a fiber does; it cannot be used inside the connection's onData.
   */
  public <T extends @Nullable Object> T readHeld(InputReader<T> reader) throws IOException {
    checkThread();
    return inbound.lendTo(reader);
  }

  /** Writes all of an input, and consumes it. */
  public boolean write(Input in) {
    return write(in, in.size());
  }

  /** Writes and consumes exactly this many bytes of an input. */
  public boolean write(Input in, int count) {
    checkThread();
    Objects.checkFromIndexSize(0, count, in.size());
    return outbound.write(in, count);
  }

  /** Writes an array. */
  public boolean write(byte[] bytes) {
    return write(bytes, 0, bytes.length);
  }

  /** Writes part of an array. */
  public boolean write(byte[] bytes, int offset, int length) {
    checkThread();
    Objects.checkFromIndexSize(offset, length, bytes.length);
    return outbound.write(bytes, offset, length);
  }

  /** Writes what remains in a buffer, and moves its position to its limit. */
  public boolean write(ByteBuffer bytes) {
    checkThread();
    return outbound.write(bytes);
  }

  /** Writes text as UTF-8. */
  public boolean write(String text) {
    return write(text.getBytes(UTF_8));
  }

  /** Writes a whole file. See {@link #sendFile(OpenFile, long, long)}. */
  public boolean sendFile(OpenFile file) {
    return sendFile(file, 0, file.size());
  }

  /**
   * Writes part of a file in order with other writes, with sendfile where it can. Unless this
   * throws, the connection owns the file and closes it. If the file turns out to be shorter, the
   * connection is reset.
   */
  public boolean sendFile(OpenFile file, long position, long length) {
    checkThread();
    Objects.checkFromIndexSize(position, length, Long.MAX_VALUE);
    if (!file.isOpen()) throw new IllegalArgumentException(file + " is closed");
    if (length > 0) return outbound.write(new FileSegment(file, position, length));
    file.close();
    return outbound.isOpen();
  }

  /**
   * Returns whether output is open and at or under its high-water mark. A timer or a task has no
   * cause to suspend, so it should write only while this holds, and go on in {@link
   * Handler#onDrain}.
   */
  public boolean isWritable() {
    checkThread();
    return outbound.isOpen() && !outbound.isFull();
  }

  /** Returns how many bytes can be written without passing the high-water mark. */
  public int writableBytes() {
    return isWritable() ? (int) Math.max(0, options.highWaterBytes - outbound.queued()) : 0;
  }

  /** Returns how many bytes wait to be handed to the kernel. A file counts as 64 KiB. */
  public long queuedBytes() {
    checkThread();
    return outbound.queued();
  }

  /** Stops offering input until {@link #resume}. TCP then slows the peer down. */
  public void pause() {
    checkThread();
    inbound.setPaused(true);
  }

  /** Undoes {@link #pause}, and offers again what was left unread. */
  public void resume() {
    checkThread();
    inbound.setPaused(false);
  }

  /**
   * Returns whether input is held back by a full connection or an awaited stage, not by a pause.
   */
  public boolean isSuspended() {
    checkThread();
    return inbound.isSuspended();
  }

  /** Runs blocking work on the {@linkplain Workers#shared shared workers}. See {@link #await}. */
  public <T extends @Nullable Object> void offload(Callable<T> job, Callback<? super T> reply) {
    checkThread();
    Objects.requireNonNull(reply);
    await(Workers.shared().submit(Objects.requireNonNull(job)), reply);
  }

  /**
   * Calls back on the loop with the result of a stage. Until then input is suspended, so replies
   * keep the order of their requests, and {@link #end} and {@link #close} wait. If the stage fails,
   * so does the connection. If the connection has closed, the callback does not run, and a result
   * that is an {@link OpenFile} is closed.
   */
  public <T extends @Nullable Object> void await(
      CompletionStage<T> stage, Callback<? super T> reply) {
    checkThread();
    Objects.requireNonNull(reply);
    lifecycle.await(stage, Witness.traced(hub.pulse.origin("reply"), reply));
  }

  /** Sends what is queued and then the end of output (FIN). Input goes on until the peer ends. */
  public void end() {
    checkThread();
    lifecycle.end();
  }

  /**
   * Ends output, and discards input until the peer ends too or {@link Options#lingerTimeout}
   * passes. Closing with input unread would send a reset, which can destroy the last reply.
   */
  public void close() {
    checkThread();
    lifecycle.close();
  }

  /**
   * Closes, unless a reply may still be on its way. If an accepted connection's handler ever took
   * input without writing or {@linkplain #await awaiting}, a timer or another thread may yet
   * answer; the close then waits until nothing has been written for {@link Options#lingerTimeout}.
   */
  public void closeWhenAnswered() {
    checkThread();
    lifecycle.closeWhenAnswered();
  }

  /**
   * Delivers what has been written and then resets, so that the peer loses no earlier reply and
   * cannot take the end for a clean one. A cause that is not a {@link ConnectionException} is
   * reported to the loop.
   */
  public void fail(Throwable cause) {
    checkThread();
    lifecycle.fail(cause);
  }

  /**
   * Says that the peer will take the end of output for the end of a message. A close that comes
   * before {@link #end} or {@link #close}, as a shutdown's or a timeout's can, is then a reset.
   */
  public void resetUnlessEnded() {
    checkThread();
    lifecycle.endHasMeaning = true;
  }

  /** Drops what is queued and resets the connection now. */
  public void abort() {
    checkThread();
    lifecycle.abort(CloseReason.ABORTED, "it was aborted on this side");
  }

  /** Returns whether it is connecting or established, and has not begun to close or fail. */
  public boolean isOpen() {
    checkThread();
    return lifecycle.isOpen();
  }

  /** Reports a failure to the loop unless it is routine, as a reset or an idle timeout is. */
  public void report(ConnectionException failure) {
    checkThread();
    if (failure.reason().noteworthy) hub.loop.report(String.valueOf(failure.getMessage()), null);
  }

  /** Returns the peer's address; while connecting, the one that was asked for. Any thread. */
  public Address remoteAddress() {
    return transport.remoteAddress();
  }

  /**
   * Returns this side's address.
   *
   * @throws IllegalStateException if there is no socket: before it connects or after it closes
   */
  public Address localAddress() {
    checkThread();
    return transport.localAddress();
  }

  /** Returns the loop. Any thread. */
  public Loop loop() {
    return hub.loop;
  }

  /** Returns what carries the bytes. A layer such as TLS finds its own state here. */
  public Transport transport() {
    return transport;
  }

  /** Returns a new connection with the same options, carried by a transport around this one. */
  public Connection layer(Transport transport) {
    hub.loop.checkOpen();
    Connection outer = new Connection(hub, options, transport);
    outer.lifecycle.accepted = lifecycle.accepted;
    // The layer takes this one's place in the counters, if it still has one.
    if (lifecycle.isClosed() || inbound.underLayer) hub.witness.countOpened();
    inbound.underLayer = true;
    return outer;
  }

  @Override
  public String toString() {
    return "connection with " + remoteAddress();
  }

  private void checkThread() {
    hub.loop.checkThread();
  }
}
