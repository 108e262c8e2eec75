package dev.spindle.net;

import dev.spindle.sys.Address;
import java.nio.ByteBuffer;

/** One end of two connections that are joined in memory, on one loop. */
final class MemoryTransport extends Transport {
  /** What may be on its way at once. It stands in for the kernel's buffers. */
  private static final int WINDOW_BYTES = 64 * 1024;

  private static final Address ADDRESS = Address.unix("@memory");

  private final ByteBuffer transit = ByteBuffer.allocate(WINDOW_BYTES);
  private MemoryTransport peer = this;
  private boolean windowOpen = true;
  private boolean waiting;
  private boolean ended;
  private boolean released;

  static Net.Pair pair(Hub hub, Options options) {
    MemoryTransport client = new MemoryTransport();
    MemoryTransport server = new MemoryTransport();
    client.peer = server;
    server.peer = client;
    Net.Pair pair =
        new Net.Pair(new Connection(hub, options, client), new Connection(hub, options, server));
    pair.server().lifecycle.accepted = true;
    client.opened();
    server.opened();
    return pair;
  }

  @Override
  protected void flush() {
    if (peer.released) {
      broken(peerGone());
      return;
    }
    if (windowOpen && takeOutput(transit.clear()) > 0) {
      windowOpen = false;
      peer.received(transit.flip());
      peer.connection().lifecycle.schedule();
    }
    waiting = connection().outbound.queued() > 0;
  }

  @Override
  protected void resumeInput() {
    peer.windowOpen = true;
    if (peer.waiting) peer.writable();
    peer.waiting = false;
  }

  @Override
  protected boolean endOutput(boolean aboutToRelease) {
    if (!ended && !peer.released) peer.receivedEnd();
    ended = true;
    return true;
  }

  @Override
  protected void release(boolean reset) {
    released = true;
    if (peer.released) return;
    if (reset || peer.waiting) peer.broken(peer.peerGone());
    else endOutput(true);
  }

  private ConnectionException peerGone() {
    return new ConnectionException(CloseReason.BROKEN, connection(), "the peer has gone", null);
  }

  @Override
  protected long unsent() {
    return 0;
  }

  @Override
  protected Address remoteAddress() {
    return ADDRESS;
  }

  @Override
  protected Address localAddress() {
    return ADDRESS;
  }
}
