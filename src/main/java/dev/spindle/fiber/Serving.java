package dev.spindle.fiber;

import dev.spindle.net.ConnectionException;
import java.io.UncheckedIOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The life of a fiber that serves a connection, and closes or fails it at the end. */
final class Serving extends Life<@Nullable Void> {
  private final Fibers.Service service;
  private final BlockingConnection peer;

  Serving(Fibers.Service service, BlockingConnection peer) {
    this.service = service;
    this.peer = peer;
  }

  @Override
  @Nullable Void body() throws Exception {
    service.serve(peer);
    return null;
  }

  @Override
  void onEnd(Fiber<?> ended, @Nullable Throwable failure) {
    Throwable cause = failure instanceof UncheckedIOException e ? e.getCause() : failure;
    if (cause == null || peer.link.isOwnClose(cause)) peer.close();
    else if (ended.isCancellation(cause)) peer.abort();
    else peer.fail(cause instanceof ConnectionException ? cause : Objects.requireNonNull(failure));
  }

  @Override
  String describe() {
    return fiber + " of the " + peer.link.connection;
  }
}
