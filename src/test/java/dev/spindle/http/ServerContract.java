package dev.spindle.http;

import static dev.spindle.http.Wire.head;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.http.Wire.Answer;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** What a handler can rely on in either style. */
abstract class ServerContract extends LimitsContract {
  @Test
  void pipelinedRepliesKeepTheirOrderHoweverTheyAreMade() throws Exception {
    Wire client =
        start(e -> {
          Runnable reply = () -> e.respond(200, TEXT, e.target());
          switch (e.path()) {
            case "/timer" -> e.connection().loop().after(Duration.ofMillis(3), reply);
            case "/worker" -> e.offload(e::target, text -> e.respond(200, TEXT, text));
            case "/body" -> e.readBody(body -> reply.run());
            default -> reply.run();
          }
        });
    List<String> paths = List.of("/timer?", "/now?", "/now?", "/worker?", "/body?");
    StringBuilder batch = new StringBuilder();
    for (int i = 0; i < 300; i++) batch.append(head("GET " + paths.get(i % 5) + i));
    client.send(batch.toString()).socket.shutdownOutput();
    for (int i = 0; i < 300; i++) assertThat(client.read().text()).isEqualTo(paths.get(i % 5) + i);
    client.expectEnd();
  }

  @Test
  void repliesOfOneLengthAreWholeAroundOthersThatStateNone() throws Exception {
    Wire client =
        start(e -> {
          if (e.pathIs("/chunked")) stream(e, 200, Exchange.UNKNOWN_LENGTH);
          else e.respond(200, e.pathIs("/csv") ? "text/csv" : TEXT, "same");
        });
    for (String target : List.of("/", "/", "/chunked", "/", "/csv", "/")) {
      String body = client.ask("GET " + target).text();
      assertThat(body.equals("same")).as(target).isEqualTo(!target.equals("/chunked"));
    }
  }

  @Test
  void queryParametersAreDecodedAsFormsEncodeThem() throws Exception {
    Wire client = start(e -> e.respond(200, TEXT, e.path() + " <" + e.parameter("a b") + ">"));
    assertThat(client.ask("GET /x+y?c=1&a+b=Zo%C3%AB+%26%2B=&a%20b=2").text())
        .isEqualTo("/x+y <Zoë &+=>");
    assertThat(client.ask("GET /?&&a%20b&c").text()).isEqualTo("/ <>");
    assertThat(client.ask("GET /?a+b=100%").text()).isEqualTo("/ <100%>");
    assertThat(client.ask("GET /?a+bc=1&c=a+b&").text()).isEqualTo("/ <null>");
    assertThat(client.ask("GET /a+b").text()).isEqualTo("/a+b <null>");
  }

  @Test
  void aLateReplyReachesAClientThatHasHalfClosed() throws Exception {
    CompletableFuture<Exchange> kept = new CompletableFuture<>();
    Wire client = start(kept::complete);
    client.send(head("GET /")).socket.shutdownOutput();
    Exchange exchange = Await.result(kept);
    Await.until("the end is heard", () -> rig.call(exchange.session::hasInputEnded));
    rig.run(() -> exchange.respond(200, TEXT, "late"));
    assertThat(client.read().text()).isEqualTo("late");
    client.expectEnd();
  }

  @Test
  void aReplyHasADateAndALength() throws Exception {
    Answer answer = start(e -> e.addHeader("X-Name", "Zoë").respond(200, TEXT, "é")).ask("GET /");
    assertThat(answer.headers())
        .containsEntry("Content-Length", "2")
        .containsEntry("X-Name", "Zoë")
        .doesNotContainKey("Connection");
    assertThat(answer.headers().get("Date")).matches("\\w{3}, \\d\\d \\w{3} \\d{4} [\\d:]{8} GMT");
  }

  /** Split writes would wait for Nagle's algorithm and a delayed acknowledgement, each time. */
  @Test
  void eachSmallReplyLeavesInOneSegmentWithNoDelay() throws Exception {
    CompletableFuture<Integer> socket = new CompletableFuture<>();
    Wire client =
        start(e -> {
          socket.complete(Net.descriptor(e.connection()));
          if (e.pathIs("/chunked")) stream(e, 200, Exchange.UNKNOWN_LENGTH);
          else e.respond(200, TEXT, "x".repeat(Integer.parseInt(e.query())));
        });
    List<String> targets = List.of("/?0", "/?13", "/?2000", "/chunked");
    for (int i = 0; i < 20; i++) {
      assertThat(client.ask("GET " + targets.get(i % 4)).status()).isEqualTo(200);
    }
    int fd = Await.result(socket);
    assertThat(rig.call(() -> Sockets.get(fd, SocketOption.TCP_NODELAY))).isEqualTo(1);
    assertThat(rig.call(() -> dataSegmentsSent(fd))).isEqualTo(20);
  }

  /** Reads tcpi_data_segs_out less tcpi_total_retrans, from the tcp_info of linux/tcp.h. */
  private static int dataSegmentsSent(int fd) throws IOException {
    int levelTcp = 6;
    int tcpInfo = 11;
    ByteBuffer info = ByteBuffer.wrap(Sockets.getRaw(fd, levelTcp, tcpInfo, 160));
    info.order(ByteOrder.nativeOrder());
    return info.getInt(156) - info.getInt(100);
  }

  @Test
  void http10IsToldOfKeepAliveAndIsNeverChunked() throws Exception {
    Wire client = start(e -> stream(e, 200, e.pathIs("/fixed") ? 4 : Exchange.UNKNOWN_LENGTH));
    Answer kept = client.send("GET /fixed HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n").read();
    assertThat(kept.headers()).containsEntry("Connection", "keep-alive");
    Answer last = client.send("GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n").read();
    assertThat(last.headers()).containsEntry("Connection", "close");
    assertThat(last.text()).isEqualTo("abcd");
    Wire plain = connect().send("GET /fixed HTTP/1.0\r\n\r\n");
    assertThat(plain.read().headers()).containsEntry("Connection", "close");
    plain.expectEnd();
  }

  private static void stream(Exchange exchange, int status, long length) {
    exchange.begin(status, TEXT, length);
    exchange.write("ab");
    exchange.write("");
    exchange.write("cd");
    exchange.end();
  }

  @Test
  void nothingAfterConnectionCloseIsHandled() throws Exception {
    List<String> seen = new CopyOnWriteArrayList<>();
    Wire client =
        start(e -> {
          seen.add(e.path());
          e.respond(204);
        });
    client.send(head("GET /a", "Connection: x, Close") + head("GET /b"));
    assertThat(client.read().headers()).containsEntry("Connection", "close");
    client.expectEnd();
    assertThat(seen).containsExactly("/a");
  }

  @Test
  void theRequestAfterAStreamedReplyWithNoBodyWorks() throws Exception {
    Wire client = start(e -> stream(e, Integer.parseInt(e.query()), Exchange.UNKNOWN_LENGTH));
    for (String start : List.of("HEAD /?200", "GET /?204", "GET /?304")) {
      assertThat(client.ask(start).headers())
          .doesNotContainKeys("Transfer-Encoding", "Content-Length");
      assertThat(client.ask("GET /?200").text()).isEqualTo("abcd");
    }
  }

  @Test
  void headIsToldTheLengthOfTheBodyThatItIsSpared() throws Exception {
    Wire client = start(e -> e.respond(200, TEXT, "hello"));
    assertThat(client.ask("HEAD /").headers()).containsEntry("Content-Length", "5");
    assertThat(client.ask("GET /").text()).isEqualTo("hello");
  }

  @Test
  void continueIsSentWhenTheBodyIsWanted() throws Exception {
    for (HttpHandler handler : List.<HttpHandler>of(this::echoWhole, this::echoStreamed)) {
      Wire client = start(handler);
      assertThat(client.ask("PUT /", "Expect: 100-continue", "Content-Length: 2").status())
          .isEqualTo(100);
      assertThat(client.send("hi").read().text()).isEqualTo("hi");
    }
  }

  @Test
  void aRefusalTakesThePlaceOfContinueAndCloses() throws Exception {
    Wire client = start(e -> e.respond(403));
    Answer answer = client.ask("PUT /", "Expect: 100-continue", "Content-Length: 2");
    assertThat(answer.status()).isEqualTo(403);
    assertThat(answer.headers()).containsEntry("Connection", "close");
    client.expectEnd();
  }

  @Test
  void anUnreadBodyIsNeverTakenForARequest() throws Exception {
    Wire client = start(e -> e.respond(200, TEXT, e.path()));
    String inner = head("GET /inner");
    client.send(head("POST /fixed", "Content-Length: " + inner.length()) + inner);
    client.send(
        head("POST /chunked", CHUNKED) + "%x\r\n%s\r\n0\r\n\r\n".formatted(inner.length(), inner));
    client.send(head("POST /large", "Content-Length: 1000000") + inner.repeat(20_000));
    for (String path : List.of("/fixed", "/chunked", "/large")) {
      assertThat(client.read().text()).isEqualTo(path);
    }
    client.expectEnd();
  }

  @Test
  void aBodyThatWasAskedForStillArrivesAfterAnEarlyReply() throws Exception {
    CompletableFuture<byte[]> body = new CompletableFuture<>();
    Wire client =
        start(e -> {
          e.readBody(body::complete);
          e.respond(202);
        });
    assertThat(client.ask("POST /", "Content-Length: 2").status()).isEqualTo(202);
    assertThat(client.send("hi").ask("GET /").status()).isEqualTo(202);
    assertThat(Await.result(body)).asString().isEqualTo("hi");
  }

  @Test
  void anEchoHoldsBackAClientThatDoesNotRead() throws Exception {
    byte[] content = Rig.randomBytes(24 << 20);
    CompletableFuture<Connection> served = new CompletableFuture<>();
    Wire client =
        start(e -> {
          served.complete(e.connection());
          echoStreamed(e);
        });
    client.send(head("POST /", "Content-Length: " + content.length));
    Future<Wire> upload = Rig.inBackground(() -> client.send(content));
    Connection connection = Await.result(served);
    Await.until("output is full", () -> !rig.call(connection::isWritable));
    assertThat(rig.call(connection::queuedBytes)).isLessThan(1 << 20);
    assertThat(client.read().body()).isEqualTo(content);
    assertThat(Await.result(upload).ask("GET /").status()).isEqualTo(200);
  }

  @Test
  void pipelinedRequestsWaitForAClientThatDoesNotRead() throws Exception {
    byte[] content = Rig.randomBytes(1 << 20);
    AtomicLong mostQueued = new AtomicLong();
    Wire client =
        start(e -> {
          mostQueued.accumulateAndGet(e.connection().queuedBytes(), Math::max);
          if (e.pathIs("/now")) e.respond(200, null, content);
          else e.offload(() -> content, bytes -> e.respond(200, null, bytes));
        });
    client.send(head("GET /now").repeat(15) + head("GET /later").repeat(15));
    for (int i = 0; i < 30; i++) assertThat(client.read().body()).isEqualTo(content);
    assertThat(mostQueued.get()).isLessThanOrEqualTo(64 * 1024);
  }

  @Test
  void aProducerGoesOnWhenOutputDrainsAndHearsWhenTheClientLeaves() throws Exception {
    CompletableFuture<Boolean> aborted = new CompletableFuture<>();
    Wire client =
        start(e -> {
          Exchange.Action produce =
              () -> {
                while (e.isWritable()) e.write(new byte[32 * 1024]);
              };
          e.begin(200, null, Exchange.UNKNOWN_LENGTH);
          e.onDrain(produce);
          e.onAbort(() -> aborted.complete(e.write("more")));
          e.offload(() -> null, nothing -> produce.run());
        });
    client.send(head("GET /")).in.skipNBytes(16 << 20);
    client.close();
    assertThat(Await.result(aborted)).isFalse();
  }

  @Test
  void aStreamedBodyWaitsForOffloadedWork() throws Exception {
    AtomicLong stored = new AtomicLong();
    Wire client =
        start(e ->
            e.streamBody(
                piece -> {
                  byte[] bytes = piece.readBytes();
                  long at = stored.get();
                  e.offload(() -> at + bytes.length, stored::set);
                },
                () -> e.respond(200, TEXT, "" + stored.get())));
    client.send(head("PUT /", "Content-Length: 3000000")).send(new byte[3_000_000]);
    assertThat(client.read().text()).isEqualTo("3000000");
  }

  @Test
  void aHandlerThatThrowsGivesABare500AndTheConnectionGoesOn() throws Exception {
    Wire client =
        start(e -> {
          e.addHeader("Set-Cookie", "secret");
          if (e.pathIs("/refused")) throw new HttpException(409, "taken");
          if (e.pathIs("/later")) e.offload(() -> Integer.parseInt("secret"), n -> {});
          else throw new IOException("secret");
        });
    for (String start : List.of("GET /now", "GET /later")) {
      Answer answer = client.ask(start);
      assertThat(answer.status()).isEqualTo(500);
      assertThat(answer.headers() + answer.text()).doesNotContain("secret");
    }
    assertThat(client.ask("GET /refused").text()).isEqualTo("taken\n");
    assertThat(takeReports()).hasSize(2).allMatch(report -> report.contains("secret"));
  }

  @Test
  void aReplyThatFailsHalfWayIsResetAfterTheEarlierOnes() throws Exception {
    Wire client =
        start(e -> {
          stream(e, 200, Long.parseLong(e.query()));
        });
    for (String length : List.of("3", "5")) {
      client.send(head("GET /?4") + head("GET /?" + length));
      assertThat(client.read().text()).isEqualTo("abcd");
      assertThatThrownBy(client::read).isInstanceOf(SocketException.class);
      assertThat(takeReports()).singleElement().asString().contains("than the length");
      client = connect();
    }
  }

  @Test
  void textThatWouldBreakTheHeadIsRefused() throws Exception {
    Wire client =
        start(e -> {
          String text = e.path().substring(1);
          switch (e.query()) {
            case "value" -> e.addHeader("Location", text).respond(302);
            case "name" -> e.addHeader(text, "1").respond(200);
            default -> e.respond(200, text, "");
          }
        });
    for (String target :
        List.of(
            "a%0d%0aX:%201?value",
            "a%0aX?value", "X:%20?name", "content-length?name", "a%0aX?type")) {
      assertThat(client.ask("GET /" + target).status()).as(target).isEqualTo(500);
      assertThat(takeReports()).singleElement().asString().contains("IllegalArgumentException");
    }
  }

  @Test
  void anExchangeThatIsKeptNeitherShowsNorTouchesTheNext() throws Exception {
    List<Exchange> seen = new CopyOnWriteArrayList<>();
    Wire client =
        start(e -> {
          seen.add(e);
          if (e.pathIs("/first")) e.respond(204);
        });
    client.send(head("GET /first") + head("POST /second", "Secret: 1", "Content-Length: 2") + "hi");
    Await.until("both have come", () -> seen.size() == 2);
    Exchange first = seen.get(0);
    rig.run(() -> {
      assertThat(first.target()).isEqualTo("/first");
      assertThat(first.header("Secret")).isNull();
      assertThatThrownBy(() -> first.respond(200)).isInstanceOf(IllegalStateException.class);
      assertThatThrownBy(() -> first.write("x")).isInstanceOf(IllegalStateException.class);
      assertThatThrownBy(() -> first.readBody(b -> {})).isInstanceOf(IllegalStateException.class);
      first.fail(new HttpException(500, "stale"));
      seen.get(1).readBody(body -> seen.get(1).respond(200, TEXT, body));
    });
    assertThat(client.read().status()).isEqualTo(204);
    assertThat(client.read().text()).isEqualTo("hi");
    assertThatThrownBy(() -> first.respond(200)).hasMessageContaining("loop.execute");
  }

  @Test
  void anUpgradeHandsOverTheConnectionWithWhatFollowed() throws Exception {
    HttpHandler echo = exchange -> exchange.upgrade("echo").handle(Connection::write);
    Wire client = start(echo);
    assertThat(client.ask("GET /").status()).isEqualTo(400);
    Answer answer =
        client.send(head("GET /", "Connection: Upgrade", "Upgrade: a, Echo") + "early").read();
    assertThat(answer.status()).isEqualTo(101);
    assertThat(answer.headers())
        .containsEntry("Upgrade", "echo")
        .containsEntry("Connection", "Upgrade");
    client.send(" late").socket.shutdownOutput();
    assertThat(client.in.readAllBytes()).asString().isEqualTo("early late");
  }

  @Test
  void theHandlerAfterALateUpgradeHearsOfAnEarlyEndAndDoesNotLinger() throws Exception {
    CompletableFuture<Exchange> kept = new CompletableFuture<>();
    Options patient = Options.DEFAULT.lingerTimeout(Options.NEVER);
    listener = rig.listen(patient, c -> serve(c, HttpLimits.DEFAULT, kept::complete));
    Wire client = connect().send(head("GET /", "Connection: Upgrade", "Upgrade: echo"));
    client.socket.shutdownOutput();
    Exchange exchange = Await.result(kept);
    Await.until("the end is heard", () -> rig.call(exchange.session::hasInputEnded));
    rig.run(() -> exchange.guard(() -> exchange.upgrade("echo").handle(Connection::write)));
    assertThat(client.read().status()).isEqualTo(101);
    client.expectEnd();
  }

  @Test
  void anUpgradedEchoClosesAsSoonAsItsClientEnds() throws Exception {
    HttpHandler echo = e -> e.upgrade("echo").handle(Connection::write);
    Options patient = Options.DEFAULT.lingerTimeout(Options.NEVER);
    listener = rig.listen(patient, c -> serve(c, HttpLimits.DEFAULT, echo));
    Wire client = connect();
    assertThat(client.ask("GET /", "Connection: Upgrade", "Upgrade: echo").status()).isEqualTo(101);
    client.send("last").socket.shutdownOutput();
    assertThat(client.in.readAllBytes()).asString().isEqualTo("last");
  }

  @Test
  void aReplyThatRunsUntilTheCloseIsResetIfADrainCutsItShort() throws Exception {
    Wire client =
        start(e -> {
          e.begin(200, TEXT, Exchange.UNKNOWN_LENGTH);
          e.write("part");
        });
    client.send("GET / HTTP/1.0\r\n\r\n").readHead();
    Await.result(listener.shutdown(Duration.ofMillis(1)));
    assertThatThrownBy(client.in::readAllBytes).isInstanceOf(SocketException.class);
  }

  @Test
  void theUpgradeHeaderComesOnceAndIsNamedInConnection() throws Exception {
    Wire client =
        start(e -> {
          e.addHeader("Upgrade", "echo").addHeader("Connection", "Upgrade");
          if (e.offersUpgrade("echo")) e.upgrade("echo").handle(Connection::write);
          else e.respond(426);
        });
    for (String offer : List.of("Upgrade: other", "Upgrade: echo")) {
      assertThat(client.ask("GET /", "Connection: Upgrade", offer).headers())
          .containsEntry("Upgrade", "echo")
          .containsEntry("Connection", "Upgrade");
    }
  }

  @Test
  void anOfferToUpgradeThatIsIgnoredLosesNoBody() throws Exception {
    Wire client = start(this::echoWhole);
    for (String offer : List.of("Upgrade: h2c", "Upgrade: TLS/1.2")) {
      client.send(head("POST /", "Connection: Upgrade", offer, "Content-Length: 2") + "hi");
      assertThat(client.read().text()).isEqualTo("hi");
    }
  }

  @Test
  void aDrainFinishesRequestsInFlightAndClosesIdleConnections() throws Exception {
    Wire busy = start(this::echoWhole);
    assertThat(busy.ask("PUT /", "Expect: 100-continue", "Content-Length: 2").status())
        .isEqualTo(100);
    Wire idle = connect();
    idle.ask("GET /");
    CompletableFuture<Void> drained = listener.shutdown(Duration.ofMinutes(5));
    idle.expectEnd();
    Answer answer = busy.send("hi").read();
    assertThat(answer.text()).isEqualTo("hi");
    assertThat(answer.headers()).containsEntry("Connection", "close");
    busy.expectEnd();
    busy.close();
    idle.close();
    Await.result(drained);
  }
}
