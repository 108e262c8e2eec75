package dev.spindle.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.buffer.Input;
import dev.spindle.sys.Address;
import dev.spindle.sys.Sockets;
import java.nio.ByteBuffer;

/**
 * One datagram that has arrived: its bytes, and where it came from. Like any {@link Input} it is
 * lent to one callback, and every method throws outside it. To answer later, keep its {@link
 * #peer}. The {@code reply} methods behave as {@link Peer}'s {@code send}, and allocate nothing
 * however many peers there are.
 */
public final class Datagram extends Input {
  private final DatagramEndpoint endpoint;

  Datagram(DatagramEndpoint endpoint, ByteBuffer storage, int from, int to) {
    super(storage);
    start = from;
    end = to;
    borrower = Thread.currentThread();
    this.endpoint = endpoint;
  }

  /** Returns the endpoint that received it. */
  public DatagramEndpoint endpoint() {
    return endpoint;
  }

  /** Returns the sender, which may be kept. One that was seen lately costs no allocation. */
  public Peer peer() {
    return lender().peer();
  }

  /** Returns the address that it was sent to: one of this host's, a group or a broadcast. */
  public Address destination() {
    return lender().envelope.asked(endpoint.localAddress());
  }

  /**
   * Returns the sending process and its real user and group, as the kernel vouches for them.
   *
   * @throws IllegalStateException unless this is a Unix socket
   */
  public Sockets.Credentials credentials() {
    return lender().credentials();
  }

  /**
   * Takes the descriptors that came with it over a Unix socket, which the caller must then close.
   * If nobody takes them, they are closed when the callback returns.
   */
  public int[] takeDescriptors() {
    return lender().takeDescriptors();
  }

  /** Answers with all of an input, which may be this one, and consumes it. */
  public boolean reply(Input in) {
    return endpoint.outbound.send(lender().envelope, in);
  }

  /** Answers with an array. */
  public boolean reply(byte[] content) {
    return endpoint.outbound.send(lender().envelope, content, 0, content.length);
  }

  /** Answers with what remains in a buffer, and moves its position to its limit. */
  public boolean reply(ByteBuffer content) {
    return endpoint.outbound.send(lender().envelope, content);
  }

  /** Answers with text as UTF-8. */
  public boolean reply(String text) {
    return reply(text.getBytes(UTF_8));
  }

  private DatagramInbound lender() {
    if (borrower != Thread.currentThread()) {
      throw new IllegalStateException(
          "a datagram is lent only to its callback; to answer later, keep its peer()");
    }
    return endpoint.inbound;
  }

  void recall() {
    borrower = null;
  }
}
