package dev.spindle.soak;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.spindle.soak.Tally.Outcome;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import jdk.net.ExtendedSocketOptions;

/**
 * One client's visit to a service, on the JDK's blocking sockets. What it sends or fetches is a
 * slice of one random array, so every byte that comes back is checked. One thread runs it once.
 */
final class Visit {
  /** What all visits share. */
  record Setting(byte[] data, SSLSocketFactory tls, Tally tally) {}

  private static final int PATIENCE_MILLIS = (int) Soak.PATIENCE.toMillis();
  private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);

  private final Setting setting;
  private final byte[] data;
  private final Service service;
  private final long seed;
  private final Random random;
  private final boolean rough;
  private final byte[] buffer = new byte[65_536];
  private long checked;

  /** A rough visit may stall, reset or be cut. Any other must end whole. */
  Visit(Setting setting, Service service, long seed, boolean rough) {
    this.setting = setting;
    this.data = setting.data;
    this.service = service;
    this.seed = seed;
    this.random = new Random(seed);
    this.rough = rough;
  }

  void run() {
    try {
      Outcome outcome = service == Service.UDP ? datagrams() : stream();
      check(rough || outcome == Outcome.WHOLE, "it was cut on a sound network");
      setting.tally.add(service, outcome, checked);
    } catch (Exception | AssertionError e) {
      setting.tally.fail("%s, visit %d, after %d bytes: %s".formatted(service, seed, checked, e));
    }
  }

  private static void check(boolean right, String problem) {
    if (!right) throw new AssertionError(problem);
  }

  private boolean oneIn(int visits) {
    return rough && random.nextInt(visits) == 0;
  }

  /** Returns a size from 1 up, with each power of two as likely as another. */
  private int size(int most) {
    return (int) Math.pow(most, random.nextDouble());
  }

  private Outcome datagrams() throws IOException {
    try (DatagramSocket socket = new DatagramSocket()) {
      socket.connect(service.address());
      socket.setSoTimeout(rough ? 1000 : PATIENCE_MILLIS);
      for (int i = 0; i < 8; i++) {
        // Each says what it holds, as a late reply may come to a later socket on the same port.
        int length = size(65_000) - 1;
        int from = random.nextInt(data.length - length);
        ByteBuffer bytes = ByteBuffer.wrap(buffer).putInt(from).putInt(length);
        bytes.put(data, from, length);
        socket.send(new DatagramPacket(buffer, bytes.position()));
        DatagramPacket reply = new DatagramPacket(buffer, buffer.length);
        socket.receive(reply);
        check(reply.getLength() == 8 + bytes.getInt(4), "a datagram has the wrong length");
        compare(8, bytes.getInt(0), bytes.getInt(4));
      }
      return Outcome.WHOLE;
    } catch (SocketTimeoutException lost) {
      return Outcome.CUT;
    }
  }

  private void compare(int offset, int from, int count) {
    check(Arrays.equals(buffer, offset, offset + count, data, from, from + count), "a wrong byte");
    checked += count;
  }

  private Outcome stream() throws Exception {
    long start = System.nanoTime();
    try (Socket plain = new Socket()) {
      // So that any way out but a whole exchange is a reset.
      plain.setSoLinger(true, 0);
      plain.setTcpNoDelay(true);
      // A reset is sent once, and may be lost. A probe draws another, but not from a live socket.
      plain.setKeepAlive(true);
      plain.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, 1);
      plain.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, 1);
      plain.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, 60);
      if (oneIn(3)) plain.setReceiveBufferSize(32_768);
      plain.setSoTimeout(PATIENCE_MILLIS);
      plain.connect(service.address(), PATIENCE_MILLIS);
      Socket socket = service.isSecure() ? secure(plain) : plain;
      Outcome outcome = service.isHttp() ? requests(socket) : echo(socket);
      if (outcome == Outcome.WHOLE) plain.setSoLinger(false, 0);
      return outcome;
    } catch (SocketTimeoutException e) {
      throw new AssertionError("no progress for " + Soak.PATIENCE.toSeconds() + " s", e);
    } catch (IOException e) {
      // TCP outlasts every fault here, so a cut needs a reason.
      boolean late = System.nanoTime() - start > HANDSHAKE_TIMEOUT.toNanos() && checked == 0;
      if (service == Service.WORKER_HTTP || (service.isSecure() && late)) return Outcome.CUT;
      throw e;
    }
  }

  private Socket secure(Socket plain) throws IOException {
    SSLSocket socket =
        (SSLSocket) setting.tls.createSocket(plain, Network.SERVERS, plain.getPort(), false);
    socket.startHandshake();
    return socket;
  }

  private Outcome echo(Socket socket) throws Exception {
    int length = size(data.length / 2);
    int from = random.nextInt(data.length - length);
    int failAt = oneIn(10) ? 1 + random.nextInt(length) : Site.NEVER;
    byte[] head = ByteBuffer.allocate(8).putInt(length).putInt(failAt).array();
    Future<?> sent = send(socket, head, from, length, true);
    try {
      if (!receive(socket.getInputStream(), from, length)) return Outcome.RESET;
      check(socket.getInputStream().read() < 0, "more came back than was sent");
    } catch (EOFException e) {
      // The kernel tells of a reset once. If the writer was told, the reader sees an end.
      check(fails(sent::get), "a cut stream looked like a clean end");
      if (failAt == Site.NEVER) throw e;
      return Outcome.RESET;
    } catch (IOException e) {
      if (failAt == Site.NEVER || e instanceof SocketTimeoutException) throw e;
      return Outcome.RESET;
    }
    if (failAt == Site.NEVER) return Outcome.WHOLE;
    check(fails(sent::get), "a failed stream looked like a clean end");
    return Outcome.RESET;
  }

  private static boolean fails(Callable<?> wait) throws Exception {
    try {
      wait.call();
      return false;
    } catch (ExecutionException e) {
      return true;
    }
  }

  private Outcome requests(Socket socket) throws Exception {
    for (int left = 1 + random.nextInt(3); left > 0; left--) {
      int length = size(data.length / 2);
      int from = random.nextInt(data.length - length);
      boolean upload = random.nextBoolean();
      String request =
          upload
              ? "POST /echo HTTP/1.1\r\nContent-Length: " + length
              : "GET /%s HTTP/1.1\r\nRange: bytes=%d-%d"
                  .formatted(Soak.DATA_FILE, from, from + length - 1);
      byte[] bytes = (request + "\r\nHost: soak\r\n\r\n").getBytes(US_ASCII);
      Future<?> sent = send(socket, bytes, from, upload ? length : 0, false);
      String head = head(socket.getInputStream());
      check(head.startsWith(upload ? "HTTP/1.1 200 " : "HTTP/1.1 206 "), head);
      check(head.contains("\r\nContent-Length: " + length + "\r\n"), head);
      if (!receive(socket.getInputStream(), from, length)) return Outcome.RESET;
      sent.get();
      if (head.contains("\r\nConnection: close\r\n")) break;
    }
    return Outcome.WHOLE;
  }

  private static String head(InputStream in) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
      int next = in.read();
      if (next < 0) throw new EOFException("the reply ended after: " + head);
      head.append((char) next);
    }
    return head.toString();
  }

  /** Writes on another thread, in uneven pieces, so that a stalled reader meets back-pressure. */
  private Future<?> send(Socket socket, byte[] head, int from, int length, boolean end) {
    Random sizes = new Random(random.nextLong());
    return Soak.THREADS.submit(() -> {
      socket.getOutputStream().write(head);
      for (int done = 0, count; done < length; done += count) {
        count = Math.min(length - done, 1 + sizes.nextInt(1 << sizes.nextInt(19)));
        socket.getOutputStream().write(data, from + done, count);
      }
      if (end) socket.shutdownOutput();
      return null;
    });
  }

  /** Reads and checks a slice, and returns false if the client chose to walk away from it. */
  private boolean receive(InputStream in, int from, int length) throws Exception {
    int wanted = oneIn(8) ? random.nextInt(length) : length;
    int stallAt = oneIn(8) ? random.nextInt(length) / 4 : Site.NEVER;
    for (int done = 0, count; done < wanted; done += count) {
      if (done >= stallAt) {
        setting.tally.count("stalled readers");
        Thread.sleep(random.nextInt(1500));
        stallAt = Site.NEVER;
      }
      count = in.read(buffer, 0, Math.min(buffer.length, wanted - done));
      if (count < 0) throw new EOFException("an end after " + done + " bytes of " + length);
      compare(0, from + done, count);
    }
    return wanted == length;
  }
}
