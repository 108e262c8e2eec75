package dev.spindle.tools;

import dev.spindle.loop.Loop;
import dev.spindle.net.BoundSocket;
import dev.spindle.net.Datagram;
import dev.spindle.net.DatagramEndpoint;
import dev.spindle.net.DatagramHandler;
import dev.spindle.net.Options;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "udp-echo", description = "Send each UDP or Unix datagram back.")
final class UdpEchoCommand implements Callable<Integer> {
  @Mixin Hosting hosting = new Hosting();

  @Override
  public Integer call() throws IOException {
    return hosting.run(Sockets.DATAGRAM, UdpEchoCommand::start);
  }

  private static Hosting.Running start(List<Loop> loops, BoundSocket socket) throws IOException {
    List<Echo> echoes = new ArrayList<>();
    for (Loop loop : loops) {
      BoundSocket own =
          echoes.isEmpty()
              ? socket
              : BoundSocket.adopt(Descriptors.duplicate(socket.descriptor()), Options.DEFAULT);
      echoes.add(new Echo(loop, own));
    }
    return grace ->
        CompletableFuture.allOf(echoes.stream().map(Echo::stop).toArray(CompletableFuture[]::new))
            .completeOnTimeout(null, grace.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** One loop's share of the socket. */
  private static final class Echo implements DatagramHandler {
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private final DatagramEndpoint endpoint;

    Echo(Loop loop, BoundSocket socket) throws IOException {
      try {
        endpoint = CompletableFuture.supplyAsync(() -> open(loop, socket), loop).join();
      } catch (CompletionException e) {
        if (e.getCause() instanceof IOException cause) throw cause;
        throw e;
      }
    }

    private DatagramEndpoint open(Loop loop, BoundSocket socket) {
      try {
        DatagramEndpoint opened = DatagramEndpoint.open(loop, socket, Options.DEFAULT);
        opened.handle(this);
        return opened;
      } catch (IOException e) {
        throw new CompletionException(e);
      }
    }

    CompletableFuture<Void> stop() {
      if (!closed.isDone()) endpoint.loop().execute(endpoint::close);
      return closed;
    }

    @Override
    public void onDatagram(Datagram datagram) {
      datagram.reply(datagram);
    }

    @Override
    public void onClose(DatagramEndpoint ignored) {
      closed.complete(null);
    }
  }
}
