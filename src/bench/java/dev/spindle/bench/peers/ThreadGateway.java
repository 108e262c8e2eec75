package dev.spindle.bench.peers;

import java.io.IOException;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/**
 * Passes one request to {@link SlowService} and its reply back, on a thread that blocks. Its
 * arguments are the kind of executor, the service's port and the size of a fixed pool.
 */
final class ThreadGateway {
  private ThreadGateway() {}

  public static void main(String[] args) throws IOException {
    int port = Integer.parseInt(args[1]);
    Executor threads =
        switch (args[0]) {
          case "fixed-pool" -> Executors.newFixedThreadPool(Integer.parseInt(args[2]));
          case "cached-pool" -> Executors.newCachedThreadPool();
          case "virtual-threads" -> Executors.newVirtualThreadPerTaskExecutor();
          default -> throw new IllegalArgumentException("no executor is called " + args[0]);
        };
    try (ServerSocket listener = new ServerSocket()) {
      listener.bind(Listening.ANY_PORT, Listening.BACKLOG);
      Listening.announce(listener.getLocalSocketAddress());
      while (true) {
        Socket client = listener.accept();
        try {
          threads.execute(() -> serve(client, port));
        } catch (OutOfMemoryError noMoreThreads) {
          client.close();
        }
      }
    }
  }

  private static void serve(Socket client, int port) {
    try (client;
        Socket service = new Socket(Proxy.NO_PROXY)) {
      byte[] request = client.getInputStream().readNBytes(SlowService.REQUEST_BYTES);
      service.connect(Listening.loopback(port));
      service.getOutputStream().write(request);
      // Asking for one byte too many waits for the service to close, with no large buffer.
      byte[] reply = service.getInputStream().readNBytes(SlowService.REQUEST_BYTES + 1);
      client.getOutputStream().write(reply);
    } catch (IOException e) {
      System.err.println(e);
    }
  }
}
