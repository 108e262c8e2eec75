package dev.spindle.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;

/** Measures the time from starting a server's process to its first echo. */
final class Startup implements Trial {
  private static final int TIMEOUT_MILLIS = 30_000;

  @Override
  public void run(Results results, Pace pace, Pool unused) throws InterruptedException {
    results.rounds("warming", 1, Startup::millisToFirstEcho); // Fills the page cache.
    results.rounds(
        "timing", pace.rounds(), s -> results.add(s, Metric.FIRST_ECHO, millisToFirstEcho(s)));
  }

  private static double millisToFirstEcho(Server server) throws IOException, InterruptedException {
    long start = System.nanoTime();
    try (Scope scope = new Scope();
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), scope.start(server).port())) {
      socket.setSoTimeout(TIMEOUT_MILLIS);
      socket.getOutputStream().write('x');
      if (socket.getInputStream().read() != 'x') throw new IOException("it did not echo");
      return (System.nanoTime() - start) / 1e6;
    }
  }
}
