package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/**
 * {@link ThreadPerConnection} on the JDK's virtual threads. A read that would block parks its stack
 * on the heap and frees the carrier thread; the JDK's pollers wait in epoll and schedule it again.
 * Only the JDK's own sockets do this: a blocking call through JNI would keep its carrier.
 *
 * <p>A client costs a small stack and a buffer on the heap, and a message costs registering with a
 * poller and a hand-over from the poller to a carrier.
 */
public final class VirtualThreads {
  private VirtualThreads() {}

  public static void serve(Address address) throws IOException {
    Executor threads = Executors.newVirtualThreadPerTaskExecutor();
    if (address.family() == Address.Family.UNIX) {
      throw new IllegalArgumentException("virtual-threads listens on TCP only, not on " + address);
    }
    try (ServerSocket listener = new ServerSocket()) {
      try {
        listener.bind(address.resolve().getFirst().toInet(), Integer.MAX_VALUE);
      } catch (IOException e) {
        throw new IOException("cannot listen on " + address + ": " + e.getMessage(), e);
      }
      Admission<Socket> admission = new Admission<>(listener::accept, VirtualThreads::close);
      startPollers(threads);
      Notices.ready(Address.of((InetSocketAddress) listener.getLocalSocketAddress()));
      while (true) {
        Socket client = admission.next();
        if (client != null) threads.execute(() -> echo(client));
      }
    }
  }

  private static void echo(Socket client) {
    try (client) {
      client.setTcpNoDelay(true);
      InputStream in = client.getInputStream();
      OutputStream out = client.getOutputStream();
      byte[] buffer = new byte[Buffers.BYTES];
      for (int size; (size = in.read(buffer)) >= 0; ) out.write(buffer, 0, size);
    } catch (IOException e) {
      // A reset ends this client and no other.
    }
  }

  private static void close(Socket client) {
    try {
      client.close();
    } catch (IOException e) {
      // Linux frees the descriptor all the same.
    }
  }

  /**
   * The JDK opens its pollers at the first wait, and fails for good if descriptors are out then.
   */
  private static void startPollers(Executor threads) {
    CompletableFuture.runAsync(
            () -> {
              try (DatagramSocket silent =
                  new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
                silent.setSoTimeout(10);
                silent.receive(new DatagramPacket(new byte[1], 1));
              } catch (IOException e) {
                // The wait was all that was wanted.
              }
            },
            threads)
        .join();
  }
}
