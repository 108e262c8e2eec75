package dev.spindle.net;

import dev.spindle.sys.SysException;

/**
 * What a {@link DatagramEndpoint} calls. Every call is on the loop's thread, and none is made from
 * inside one of the user's own calls. A method that throws is reported, and the endpoint carries
 * on: other peers depend on it.
 */
@FunctionalInterface
public interface DatagramHandler {
  /**
   * Takes one whole datagram, which may be empty. What it leaves unread is discarded.
   *
   * @param datagram lent for this call only
   */
  void onDatagram(Datagram datagram) throws Exception;

  /** A peer that was not {@linkplain Peer#isWritable writable} may be so again. */
  default void onDrain(DatagramEndpoint endpoint) throws Exception {}

  /**
   * A datagram was dropped, or the network refused an earlier one. The endpoint stays open. Of
   * several failures at once only the first is told, and {@link DatagramEndpoint#counts} has the
   * totals. By default it is {@linkplain DatagramEndpoint#report reported}.
   */
  default void onError(DatagramEndpoint endpoint, SysException failure) throws Exception {
    endpoint.report(failure);
  }

  /** The last call, made exactly once. */
  default void onClose(DatagramEndpoint endpoint) throws Exception {}
}
