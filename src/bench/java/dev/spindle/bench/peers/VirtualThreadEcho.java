package dev.spindle.bench.peers;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** Echo with one of the JDK's virtual threads on each {@link Socket}. */
final class VirtualThreadEcho {
  /** Small, because an idle connection keeps its buffer. */
  private static final int BUFFER_BYTES = 1024;

  private VirtualThreadEcho() {}

  public static void main(String[] args) throws IOException {
    Executor threads = Executors.newVirtualThreadPerTaskExecutor();
    try (ServerSocket listener = new ServerSocket()) {
      listener.bind(Listening.ANY_PORT, Listening.BACKLOG);
      Listening.announce(listener.getLocalSocketAddress());
      while (true) {
        Socket socket = listener.accept();
        threads.execute(() -> echo(socket));
      }
    }
  }

  private static void echo(Socket socket) {
    try (socket) {
      socket.setTcpNoDelay(true);
      InputStream in = socket.getInputStream();
      OutputStream out = socket.getOutputStream();
      byte[] buffer = new byte[BUFFER_BYTES];
      for (int size; (size = in.read(buffer)) >= 0; ) out.write(buffer, 0, size);
    } catch (IOException e) {
      System.err.println(e);
    }
  }
}
