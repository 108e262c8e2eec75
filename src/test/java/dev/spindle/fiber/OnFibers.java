package dev.spindle.fiber;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.AfterEach;

/** A running loop, and short ways to put fibers on it. A report that a test leaves fails it. */
abstract class OnFibers {
  static final Duration LONG = Duration.ofHours(1);
  static final Duration BRIEF = Duration.ofMillis(5);

  final Rig rig = new Rig();
  final Loop loop = rig.loop();

  @AfterEach
  void closeLoop() {
    rig.close();
    assertThat(rig.reports).isEmpty();
  }

  <T> Fiber<T> spawn(Callable<T> body) throws Exception {
    return rig.call(() -> {
      Fiber<T> fiber = Fibers.spawn(loop, body);
      fiber.result();
      return fiber;
    });
  }

  Fiber<Void> spawn(Fibers.Task body) throws Exception {
    return spawn(Fibers.callable(body));
  }

  /** Starts a fiber, and waits until it has parked. */
  Fiber<Void> parked(Fibers.Task body) throws Exception {
    Fiber<Void> fiber = spawn(body);
    awaitParked(fiber.thread);
    return fiber;
  }

  static void awaitParked(Thread thread) throws Exception {
    Await.until(thread + " parks", () -> thread.getState().name().endsWith("WAITING"));
  }

  void onFiber(Fibers.Task body) throws Exception {
    result(spawn(body));
  }

  static <T> T result(Fiber<T> fiber) throws Exception {
    return Await.result(fiber.result().toCompletableFuture());
  }

  static Throwable failure(Fiber<?> fiber) throws Exception {
    try {
      throw new AssertionError("the fiber returned " + result(fiber));
    } catch (ExecutionException e) {
      return e.getCause();
    }
  }

  Address serve(Fibers.Service service) throws Exception {
    return rig.listen(c -> Fibers.serve(c, service)).address();
  }

  /** Unlike a transfer, this wakes its fiber for every message. */
  static void echo(BlockingConnection peer) throws IOException {
    byte[] buffer = new byte[1024];
    for (int count; (count = peer.read(buffer)) > 0; ) peer.write(buffer, 0, count);
  }

  Address echoServer() throws Exception {
    return rig.listen(c -> c.handle(Connection::write)).address();
  }

  /** Shows that the loop is serving. */
  static void ping(Address echo) throws IOException {
    assertThat(exchange(echo, "ping")).isEqualTo("ping");
  }

  static String exchange(Address server, String request) throws IOException {
    try (Socket client = Rig.connect(server)) {
      client.getOutputStream().write(request.getBytes(UTF_8));
      client.shutdownOutput();
      return new String(client.getInputStream().readAllBytes(), UTF_8);
    }
  }

  String takeReport() throws Exception {
    Await.until("something is reported", () -> !rig.reports.isEmpty());
    return rig.reports.remove(0);
  }
}
