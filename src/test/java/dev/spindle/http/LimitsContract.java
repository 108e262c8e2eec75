package dev.spindle.http;

import static dev.spindle.http.Wire.head;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.net.Connection;
import dev.spindle.net.Listener;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A server in one style, and what it does at its limits. */
abstract class LimitsContract {
  static final String TEXT = "text/plain";
  static final String CHUNKED = "Transfer-Encoding: chunked";
  private static final Duration SHORT = Duration.ofMillis(60);

  final Rig rig = new Rig();
  private final List<Wire> clients = new ArrayList<>();
  Listener listener;

  abstract void serve(Connection connection, HttpLimits limits, HttpHandler handler);

  abstract void echoWhole(Exchange exchange) throws IOException;

  abstract void echoStreamed(Exchange exchange) throws IOException;

  Wire start(HttpHandler handler) throws Exception {
    return start(HttpLimits.DEFAULT, handler);
  }

  Wire start(HttpLimits limits, HttpHandler handler) throws Exception {
    listener = rig.listen(c -> serve(c, limits, handler));
    return connect();
  }

  Wire connect() throws IOException {
    clients.add(new Wire(listener.address()));
    return clients.getLast();
  }

  List<String> takeReports() throws Exception {
    List<String> reports = rig.call(() -> List.copyOf(rig.reports));
    rig.reports.clear();
    return reports;
  }

  @AfterEach
  void stop() throws IOException {
    for (Wire client : clients) client.close();
    rig.close();
    assertThat(rig.reports).isEmpty();
  }

  private static void expectRefusal(Wire client, int status) throws IOException {
    Wire.Answer answer = client.read();
    assertThat(answer.status()).isEqualTo(status);
    assertThat(answer.headers()).containsEntry("Connection", "close");
    client.expectEnd();
  }

  @Test
  void aMalformedRequestIsRefusedAfterTheRepliesBeforeIt() throws Exception {
    Wire client =
        start(this::echoWhole).send(head("GET /") + head("GET /", "Bad : 1") + head("GET /"));
    assertThat(client.read().status()).isEqualTo(200);
    expectRefusal(client, 400);
  }

  @Test
  void theDefaultLimitsOnAHeadHaveTheirStatuses() throws Exception {
    assertThat(start(this::echoWhole).ask("GET /", "Cookie: " + "c".repeat(60_000)).status())
        .isEqualTo(200);
    expectRefusal(connect().send(head("GET /" + "a".repeat(70_000))), 414);
    expectRefusal(connect().send(head("GET /", "Cookie: " + "c".repeat(70_000))), 431);
    expectRefusal(connect().send(head("GET /", "A: 1\r\n".repeat(255) + "B: 1")), 431);
  }

  @Test
  void aWholeBodyOverTheLimitGets413() throws Exception {
    Wire client = start(HttpLimits.DEFAULT.maxBodyBytes(4), this::echoWhole);
    assertThat(client.send(head("PUT /", "Content-Length: 4") + "abcd").read().text())
        .isEqualTo("abcd");
    client.send(head("PUT /", CHUNKED) + "3\r\nabc\r\n2\r\nde\r\n0\r\n\r\n");
    assertThat(client.read().status()).isEqualTo(413);
    expectRefusal(client.send(head("PUT /", "Expect: 100-continue", "Content-Length: 5")), 413);
  }

  @Test
  void aRequestThatIsCutOffGets400() throws Exception {
    start(this::echoWhole);
    for (String part :
        List.of(
            "GET / HT",
            head("PUT /", "Content-Length: 3") + "ab",
            head("PUT /", CHUNKED) + "1\r\na\r\n")) {
      Wire client = connect().send(part);
      client.socket.shutdownOutput();
      expectRefusal(client, 400);
    }
  }

  @Test
  void anIdleConnectionIsClosedQuietly() throws Exception {
    start(HttpLimits.DEFAULT.idleTimeout(SHORT), this::echoWhole).send("\r\n").expectEnd();
  }

  @Test
  void aHeadThatTricklesGets408() throws Exception {
    Wire client = start(HttpLimits.DEFAULT.headTimeout(SHORT), this::echoWhole).send("GET /");
    Await.until("the server gives up", () -> client.send("a").in.available() > 0);
    expectRefusal(client, 408);
  }

  @Test
  void aBodyThatTricklesGets408() throws Exception {
    Wire client = start(HttpLimits.DEFAULT.bodyTimeout(SHORT), this::echoWhole);
    client.send(head("PUT /", "Content-Length: 1000000"));
    Await.until("the server gives up", () -> client.send("a").in.available() > 0);
    expectRefusal(client, 408);
  }

  @Test
  void theClientIsNotBlamedForASlowHandler() throws Exception {
    Wire client =
        start(
            HttpLimits.DEFAULT.headTimeout(SHORT).bodyTimeout(SHORT),
            e ->
                e.connection()
                    .loop()
                    .after(SHORT.multipliedBy(3), () -> e.readBody(b -> e.respond(200, TEXT, b))));
    client.send(head("PUT /", "Content-Length: 2") + "hi");
    assertThat(client.read().text()).isEqualTo("hi");
  }

  @Test
  void aClientThatResetsWithRequestsAndRepliesWaitingIsLetGo() throws Exception {
    CompletableFuture<Connection> served = new CompletableFuture<>();
    Wire client =
        start(
            HttpLimits.DEFAULT.headTimeout(SHORT),
            e -> {
              e.offload(() -> new byte[16 << 20], bytes -> e.respond(200, null, bytes));
              served.complete(e.connection());
            });
    client.send(head("GET /").repeat(3));
    Connection connection = Await.result(served);
    Await.until("output is full", () -> !rig.call(connection::isWritable));
    client.close();
    Await.until("the connection closes", () -> listener.connections() == 0);
  }

  @Test
  void aHandlerThatNeverRepliesGives503() throws Exception {
    CompletableFuture<Boolean> aborted = new CompletableFuture<>();
    Wire client =
        start(
            HttpLimits.DEFAULT.replyTimeout(SHORT),
            e -> e.onAbort(() -> aborted.complete(e.isOpen())));
    expectRefusal(client.send(head("GET /")), 503);
    assertThat(Await.result(aborted)).isFalse();
    assertThat(takeReports()).singleElement().asString().contains("no reply in time");
  }
}
