package dev.spindle.net;

import dev.spindle.loop.Loop;
import dev.spindle.loop.hook.Errand;
import dev.spindle.sys.Descriptors;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;

/**
 * One datagram socket served by several loops, each through an endpoint of its own. A datagram
 * wakes one loop, so those of one peer can be handled out of order.
 *
 * <p>Any thread may use it. Its owner shuts it down, or else each loop closes its endpoint.
 */
public final class DatagramGroup {
  private final List<DatagramEndpoint> endpoints = new ArrayList<>();

  private DatagramGroup() {}

  /**
   * Takes over a bound socket, and waits until every loop has opened its endpoint and has passed it
   * to {@code onOpen}, which gives it a handler. If this throws, the socket is closed.
   */
  public static DatagramGroup open(
      List<Loop> loops, BoundSocket socket, Options options, Callback<DatagramEndpoint> onOpen)
      throws IOException {
    DatagramGroup group = new DatagramGroup();
    List<BoundSocket> sockets = new ArrayList<>(List.of(socket));
    try {
      if (loops.isEmpty()) throw new IllegalArgumentException("a group needs at least one loop");
      while (sockets.size() < loops.size()) sockets.add(duplicate(socket, options));
      for (Loop loop : loops) group.add(loop, sockets.get(group.endpoints.size()), options, onOpen);
      return group;
    } catch (IOException | RuntimeException e) {
      sockets.subList(group.endpoints.size(), sockets.size()).forEach(BoundSocket::close);
      group.closeAll();
      throw e;
    }
  }

  private static BoundSocket duplicate(BoundSocket socket, Options options) throws IOException {
    int fd = Descriptors.duplicate(socket.descriptor());
    try {
      return BoundSocket.adopt(fd, options);
    } catch (IOException | RuntimeException e) {
      Descriptors.close(fd);
      throw e;
    }
  }

  private void add(
      Loop loop, BoundSocket socket, Options options, Callback<DatagramEndpoint> onOpen)
      throws IOException {
    Runnable opening =
        () -> {
          try {
            DatagramEndpoint endpoint = DatagramEndpoint.open(loop, socket, options);
            endpoints.add(endpoint);
            onOpen.accept(endpoint);
          } catch (Exception e) {
            throw new CompletionException(e);
          }
        };
    try {
      CompletableFuture.runAsync(opening, loop.isCurrent() ? Runnable::run : loop).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof IOException cause) throw cause;
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /**
   * {@linkplain DatagramEndpoint#close Closes} every endpoint. The result completes when all have
   * sent what was queued, or after a time.
   */
  public CompletableFuture<Void> shutdown(Duration grace) {
    closeAll();
    return CompletableFuture.allOf(
            endpoints.stream().map(e -> e.lifecycle.finished).toArray(CompletableFuture<?>[]::new))
        .completeOnTimeout(null, TimeUnit.NANOSECONDS.convert(grace), TimeUnit.NANOSECONDS);
  }

  private void closeAll() {
    for (DatagramEndpoint endpoint : endpoints) Errand.tryOn(endpoint.loop(), endpoint::close);
  }
}
