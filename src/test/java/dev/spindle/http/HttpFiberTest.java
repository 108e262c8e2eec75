package dev.spindle.http;

import static dev.spindle.http.Wire.head;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.fiber.Fiber;
import dev.spindle.fiber.Fibers;
import dev.spindle.net.Connection;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import java.io.IOException;
import java.io.OutputStream;
import java.net.SocketException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class HttpFiberTest extends ServerContract {
  @Override
  void serve(Connection connection, HttpLimits limits, HttpHandler handler) {
    Http.serveOnFiber(connection, limits, handler);
  }

  @Override
  void echoWhole(Exchange exchange) throws IOException {
    exchange.respond(200, TEXT, exchange.body());
  }

  @Override
  void echoStreamed(Exchange exchange) throws IOException {
    exchange.begin(200, "application/octet-stream", exchange.contentLength());
    exchange.input().transferTo(exchange.output());
  }

  @Test
  void aBlockedHandlerHoldsUpOnlyItsOwnConnection() throws Exception {
    CompletableFuture<String> gate = new CompletableFuture<>();
    Wire blocked = start(e -> e.respond(200, TEXT, e.pathIs("/wait") ? gate.get() : "free"));
    blocked.send(head("GET /wait") + head("GET /"));
    assertThat(connect().ask("GET /").text()).isEqualTo("free");
    gate.complete("opened");
    assertThat(blocked.read().text()).isEqualTo("opened");
    assertThat(blocked.read().text()).isEqualTo("free");
  }

  @Test
  void oneFiberServesAPipelineInOneTurnAndEndsWithItsConnection() throws Exception {
    Set<Fiber<?>> fibers = ConcurrentHashMap.newKeySet();
    Set<Long> turns = ConcurrentHashMap.newKeySet();
    Wire client =
        start(e -> {
          fibers.add(Fiber.current());
          turns.add(e.connection().loop().turns());
          e.respond(204);
        });
    client.send(head("GET /").repeat(32));
    for (int i = 0; i < 32; i++) assertThat(client.read().status()).isEqualTo(204);
    assertThat(turns).hasSize(1);
    assertThat(fibers).hasSize(1);
    client.close();
    Await.until("the fiber ends", fibers.iterator().next()::isDone);
  }

  @Test
  void plainReadsAndWritesCopyALargeBody() throws Exception {
    byte[] content = Rig.randomBytes(12 << 20);
    Wire client =
        start(e -> {
          e.begin(200, null, Exchange.UNKNOWN_LENGTH);
          byte[] buffer = new byte[5000];
          for (int n; (n = e.input().read(buffer)) >= 0; ) e.output().write(buffer, 0, n);
        });
    client.send(head("PUT /", CHUNKED) + Integer.toHexString(content.length) + "\r\n");
    var upload = Rig.inBackground(() -> client.send(content).send("\r\n0\r\n\r\n"));
    assertThat(client.read().body()).isEqualTo(content);
    Await.result(upload);
  }

  @Test
  void anEndlessWriterStopsForHeadAndWhenTheClientLeaves() throws Exception {
    Set<String> stopped = ConcurrentHashMap.newKeySet();
    Wire client =
        start(e -> {
          e.begin(200, null, Exchange.UNKNOWN_LENGTH);
          try (OutputStream out = e.output()) {
            while (true) out.write(new byte[8192]);
          } finally {
            stopped.add(e.method());
          }
        });
    assertThat(client.ask("HEAD /").status()).isEqualTo(200);
    client.send(head("GET /")).in.skipNBytes(8 << 20);
    client.close();
    Await.until("both have stopped", () -> stopped.equals(Set.of("HEAD", "GET")));
  }

  @Test
  void aFailureInsideTryWithResourcesDoesNotPassForAWholeReply() throws Exception {
    Wire client =
        start(e -> {
          e.begin(200, null, Exchange.UNKNOWN_LENGTH);
          try (OutputStream out = e.output()) {
            out.write(1);
            throw new IOException("the disk failed");
          }
        });
    assertThatThrownBy(() -> client.ask("GET /")).isInstanceOf(SocketException.class);
    assertThat(takeReports()).singleElement().asString().contains("the disk failed");
  }

  @Test
  void aDeadlineEndsAWaitForTheBody() throws Exception {
    Wire client =
        start(e -> {
          try {
            Fibers.within(Duration.ofMillis(10), () -> e.input().read());
          } catch (TimeoutException late) {
            e.respond(408);
          }
        });
    assertThat(client.ask("PUT /", "Content-Length: 1").status()).isEqualTo(408);
  }

  @Test
  void anUpgradedConnectionCanBeServedOnAFiber() throws Exception {
    Wire client = start(e -> Fibers.serve(e.upgrade("echo"), peer -> peer.transferTo(peer)));
    client.send(head("GET /", "Connection: upgrade", "Upgrade: echo") + "early");
    assertThat(client.read().status()).isEqualTo(101);
    client.socket.shutdownOutput();
    assertThat(client.in.readAllBytes()).asString().isEqualTo("early");
  }
}
