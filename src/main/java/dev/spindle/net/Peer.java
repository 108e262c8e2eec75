package dev.spindle.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.buffer.Input;
import dev.spindle.sys.Address;
import dev.spindle.sys.Envelope;
import dev.spindle.sys.SysException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Somewhere that a {@link DatagramEndpoint} sends to. One that came from a {@link Datagram} is
 * answered from the address that it asked. Peers of one endpoint with the same address are equal,
 * so they serve as keys. Any thread may keep one, and only the loop's may send. There is nothing to
 * close.
 *
 * <p>Each {@code send} copies one datagram into the queue, and the loop flushes it. It returns
 * false if the datagram was dropped because the endpoint is closed or the queue is at its limit.
 * One that the kernel refuses is told to {@link DatagramHandler#onError}.
 */
public final class Peer {
  private final DatagramEndpoint endpoint;
  private final Address address;
  final Envelope envelope;

  Peer(DatagramEndpoint endpoint, Address address, Envelope envelope) {
    this.endpoint = endpoint;
    this.address = address;
    this.envelope = envelope;
  }

  /** Returns the peer's address. */
  public Address address() {
    return address;
  }

  /** Sends all of an input, and consumes it. */
  public boolean send(Input in) {
    return outbound().send(envelope, in);
  }

  /** Sends an array. */
  public boolean send(byte[] bytes) {
    return send(bytes, 0, bytes.length);
  }

  /** Sends part of an array. */
  public boolean send(byte[] bytes, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    return outbound().send(envelope, bytes, offset, length);
  }

  /** Sends what remains in a buffer, and moves its position to its limit. */
  public boolean send(ByteBuffer bytes) {
    return outbound().send(envelope, bytes);
  }

  /** Sends text as UTF-8. */
  public boolean send(String text) {
    return send(text.getBytes(UTF_8));
  }

  /**
   * Sends an array and up to 253 descriptors over a Unix socket. They are duplicated, so the caller
   * may close its own at once.
   */
  public boolean sendDescriptors(byte[] bytes, int... descriptors) throws SysException {
    if (!endpoint.unix) throw new IllegalStateException("only a Unix socket passes descriptors");
    return outbound().sendDescriptors(envelope, bytes, descriptors);
  }

  /**
   * Returns whether the endpoint is open, this peer's queue is not too full, and the loop's turn
   * has room for more. A timer or a task has no cause to suspend, so it should send only while this
   * holds, and go on in {@link DatagramHandler#onDrain}.
   */
  public boolean isWritable() {
    return outbound().isWritable(envelope);
  }

  private DatagramOutbound outbound() {
    endpoint.loop().checkThread();
    return endpoint.outbound;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Peer that && endpoint == that.endpoint && address.equals(that.address);
  }

  @Override
  public int hashCode() {
    return address.hashCode();
  }

  @Override
  public String toString() {
    return address.toString();
  }
}
