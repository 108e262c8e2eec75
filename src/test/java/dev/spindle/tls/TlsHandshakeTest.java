package dev.spindle.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.loop.Loop;
import dev.spindle.net.CloseReason;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** Spindle's client against its server, on one loop that the test steps. */
@ParameterizedClass
@CsvSource({"SunJSSE,TLSv1.3", "SunJSSE,TLSv1.2", "Conscrypt,TLSv1.3", "Conscrypt,TLSv1.2"})
@Tag("conscrypt")
class TlsHandshakeTest {
  @Parameter(0)
  String provider;

  @Parameter(1)
  String version;

  private final List<String> reports = new ArrayList<>();
  private Loop loop;
  private long skippedNanos;
  private Recorder client;
  private Recorder server;

  @BeforeEach
  void openLoop() throws Exception {
    loop = Loop.open(() -> System.nanoTime() + skippedNanos);
    loop.onError((problem, cause) -> reports.add(problem + ": " + cause));
  }

  @AfterEach
  void closeLoop() {
    loop.close();
    assertThat(reports).isEmpty();
  }

  private void until(String what, Callable<Boolean> condition) throws Exception {
    Await.stepUntil(loop, what, condition);
  }

  private TlsContext.Builder client() throws Exception {
    return Pki.client(provider).versions(version);
  }

  private TlsContext.Builder server() throws Exception {
    return Pki.server(provider);
  }

  /** Runs a handshake until a byte has crossed or both ends have closed. */
  private Net.Pair meet(TlsContext.Builder from, TlsContext to, String name) throws Exception {
    Net.Pair plain = Net.pair(loop, Options.DEFAULT);
    Net.Pair pair =
        new Net.Pair(
            Tls.client(plain.client(), from.build(), name), Tls.server(plain.server(), to));
    pair.client().handle(client = new Recorder());
    pair.server().handle(server = new Recorder());
    pair.client().write("x");
    until(
        "it is decided",
        () -> server.text().equals("x") || (client.closed.isDone() && server.closed.isDone()));
    return pair;
  }

  private String shownFor(String name, TlsContext context) throws Exception {
    Net.Pair pair = meet(client(), context, name);
    assertThat(client.closed).isNotDone();
    return Tls.session(pair.client()).getPeerPrincipal().getName();
  }

  /** The side that objects fails, and its alert tells the other why. */
  private void assertRefused() throws Exception {
    assertThat(server.text()).isEmpty();
    assertThat(server.events).containsExactly("close");
    assertThat(server.closed.get().reason())
        .as("%s", server.closed)
        .isEqualTo(CloseReason.PROTOCOL);
    assertThat(client.closed.get().reason())
        .as("%s", client.closed)
        .isEqualTo(CloseReason.PROTOCOL);
  }

  @Test
  void theClientVerifiesTheNameOrAddressThatItConnectedTo() throws Exception {
    TlsContext byName =
        TlsContext.server(Pki.leaf("named", Pki.P256, "DNS:localhost"))
            .provider(Pki.provider(provider))
            .build();
    int port =
        Net.listen(loop, Address.loopback(0), c -> Tls.server(c, byName).handle(new Recorder()))
            .address()
            .port();
    Recorder handler = new Recorder();
    TlsContext tls = client().build();
    Connection secure = Tls.client(Net.connect(loop, Address.of("localhost", port)), tls);
    secure.handle(handler);
    until("the name is accepted", () -> !handler.events.isEmpty());
    assertThat(handler.closed).isNotDone();
    assertThat(Tls.session(secure).getProtocol()).isEqualTo(version);
    Recorder byAddress = new Recorder();
    Tls.client(Net.connect(loop, Address.loopback(port)), tls).handle(byAddress);
    until("the address is refused", () -> !byAddress.events.isEmpty());
    assertThat(byAddress.events).containsExactly("close");
  }

  @Test
  void aWrongNameAddressOrAuthorityIsRefused() throws Exception {
    for (String name : List.of("other.test", "127.0.0.2", "under_score")) {
      meet(client(), server().build(), name);
      assertRefused();
    }
    meet(client(), TlsContext.server(Pki.stranger()).build(), "127.0.0.1");
    assertRefused();
    meet(TlsContext.client().provider(Pki.provider(provider)), server().build(), "localhost");
    assertRefused();
  }

  @Test
  void theNameAskedForChoosesTheCertificate() throws Exception {
    TlsContext context =
        server()
            .identity(Pki.leaf("wild", Pki.P256, "DNS:*.example.test"))
            .identity(Pki.leaf("rsa", "rsa:2048", "DNS:rsa.example.test"))
            .build();
    assertThat(shownFor("A.Example.test.", context)).isEqualTo("CN=wild");
    assertThat(shownFor("rsa.example.test", context)).isEqualTo("CN=rsa");
    assertThat(shownFor("127.0.0.1", context)).isEqualTo("CN=local");
    assertThat(Tls.serverName(meet(client(), context, "localhost").server()))
        .isEqualTo("localhost");
  }

  @Test
  void theServersFavouriteProtocolIsChosen() throws Exception {
    TlsContext context = server().applicationProtocols("h2", "http/1.1").build();
    Net.Pair pair = meet(client().applicationProtocols("http/1.1", "h2"), context, "localhost");
    assertThat(Tls.applicationProtocol(pair.client())).isEqualTo("h2");
    assertThat(Tls.applicationProtocol(pair.server())).isEqualTo("h2");
    assertThat(Tls.applicationProtocol(meet(client(), context, "localhost").server())).isNull();
  }

  @Test
  void aClientCertificateIsDemandedAndChecked() throws Exception {
    TlsContext strict = server().trust(Pki.root()).build();
    Net.Pair pair = meet(client().identity(Pki.other()), strict, "localhost");
    assertThat(Tls.session(pair.server()).getPeerPrincipal().getName()).isEqualTo("CN=other");
    meet(client(), strict, "localhost");
    assertRefused();
    TlsContext lenient = server().trust(Pki.root()).clientCertificateOptional().build();
    meet(client().identity(Pki.stranger()), lenient, "localhost");
    assertRefused();
    Connection anonymous = meet(client(), lenient, "localhost").server();
    assertThatThrownBy(() -> Tls.session(anonymous).getPeerPrincipal())
        .isInstanceOf(SSLPeerUnverifiedException.class);
  }

  @Test
  void aReloadTakesOnlyUsableFilesAndSparesOpenConnections(@TempDir Path folder) throws Exception {
    Pki.local();
    Pki.leaf("named", Pki.P256, "DNS:localhost");
    Path chain = Files.copy(Pki.file("local.pem"), folder.resolve("chain"));
    Path key = Files.copy(Pki.file("local.key"), folder.resolve("key"));
    TlsContext context =
        TlsContext.server(Identity.pem(chain, key)).provider(Pki.provider(provider)).build();
    Connection old = meet(client(), context, "localhost").client();
    Recorder oldServer = server;
    assertThat(context.reload()).isFalse();
    Files.copy(Pki.file("named.pem"), chain, StandardCopyOption.REPLACE_EXISTING);
    context.reloadEvery(loop, Duration.ofMillis(5));
    until("the mismatch is reported", () -> !reports.isEmpty());
    assertThat(shownFor("localhost", context)).isEqualTo("CN=local");
    assertThat(reports).singleElement().asString().contains("does not match");
    Files.copy(Pki.file("named.key"), key, StandardCopyOption.REPLACE_EXISTING);
    until("it is renewed", () -> shownFor("localhost", context).equals("CN=named"));
    reports.clear();
    old.write("y");
    until("the old connection is served", () -> oldServer.text().equals("xy"));
  }

  @Test
  void aSilentPeerMeetsTheDeadline() throws Exception {
    Recorder accepting = new Recorder();
    Recorder connecting = new Recorder();
    Tls.server(Net.pair(loop, Options.DEFAULT).server(), server().build()).handle(accepting);
    Tls.client(Net.pair(loop, Options.DEFAULT).client(), client().build(), "a").handle(connecting);
    skippedNanos += Duration.ofSeconds(11).toNanos();
    until("both give up", () -> accepting.closed.isDone() && connecting.closed.isDone());
    assertThat(accepting.closed.get()).hasMessageContaining("handshake was not complete");
    assertThat(connecting.closed.get().reason()).isEqualTo(CloseReason.CONNECT_FAILED);
  }

  @Test
  void aCrowdOfHandshakesLeavesTurnsForAnEstablishedConnection() throws Exception {
    TlsContext accepting = server().build();
    TlsContext connecting = client().build();
    Net.Pair established = meet(client(), accepting, "localhost");
    List<Recorder> crowd = new ArrayList<>();
    for (int i = 0; i < 60; i++) {
      Net.Pair plain = Net.pair(loop, Options.DEFAULT);
      crowd.add(new Recorder());
      Tls.client(plain.client(), connecting, "localhost").handle(new Recorder());
      Tls.server(plain.server(), accepting).handle(crowd.get(i));
    }
    for (int sent = 2; sent <= 4; sent++) {
      established.client().write("x");
      loop.step();
      assertThat(server.bytes.size()).isEqualTo(sent);
    }
    assertThat(crowd).anyMatch(each -> each.events.isEmpty());
    until("all are served", () -> crowd.stream().allMatch(each -> each.events.contains("open")));
  }

  @Test
  void ciphertextThatComesAByteAtATimeAndTlsInsideTlsArriveWhole() throws Exception {
    Net.Pair near = Net.pair(loop, Options.DEFAULT);
    Net.Pair far = Net.pair(loop, Options.DEFAULT);
    far.client().handle((c, in) -> near.server().write(in));
    near.server()
        .handle((c, in) -> {
          far.client().write(in, 1);
          c.await(CompletableFuture.completedFuture(0), _ -> {});
        });
    TlsContext accepting = server().build();
    TlsContext connecting = client().build();
    Tls.server(Tls.server(far.server(), accepting), accepting).handle(Connection::write);
    Connection twice =
        Tls.client(Tls.client(near.client(), connecting, "localhost"), connecting, "localhost");
    twice.handle(client = new Recorder());
    twice.write(Rig.randomBytes(20_000));
    until("it is echoed", () -> client.bytes.size() == 20_000);
    assertThat(client.bytes.toByteArray()).isEqualTo(Rig.randomBytes(20_000));
  }

  @Test
  void tlsCanStartAfterPlainText() throws Exception {
    TlsContext accepting = server().build();
    Net.Pair plain = Net.pair(loop, Options.DEFAULT);
    plain
        .server()
        .handle((c, in) -> {
          in.skip("STARTTLS".length());
          Tls.server(c, accepting).handle(Connection::write);
        });
    plain.client().write("STARTTLS");
    Connection secure = Tls.client(plain.client(), client().build(), "localhost");
    secure.handle(client = new Recorder());
    secure.write("secret");
    until("it is echoed", () -> client.text().equals("secret"));
  }

  @Test
  void aBulkUploadFromOnOpenDoesNotDeadlockAnEcho() throws Exception {
    Net.Pair plain = Net.pair(loop, Options.DEFAULT);
    Tls.server(plain.server(), server().build()).handle(Connection::write);
    client =
        new Recorder() {
          @Override
          public void onOpen(Connection c) {
            c.write(new byte[2_000_000]);
            c.end();
          }
        };
    Tls.client(plain.client(), client().build(), "localhost").handle(client);
    until("it closes", client.closed::isDone);
    assertThat(client.closed.get() == null).isTrue();
    assertThat(client.bytes.size()).isEqualTo(2_000_000);
  }

  @Test
  void plainTextOrAnEndInTheHandshakeSaysSo() throws Exception {
    assertThat(afterRaw("GET / HTTP/1.1\r\n")).hasMessageContaining("not TLS");
    assertThat(afterRaw("\026\003\001\177\177")).hasMessageContaining("longer than TLS allows");
    assertThat(afterRaw("\026\003\001\000\004\001\000\000\000").reason())
        .isEqualTo(CloseReason.PROTOCOL);
    assertThat(afterRaw("\026\003\001").reason()).isEqualTo(CloseReason.TRUNCATED);
    assertThat(afterRaw("").reason()).isEqualTo(CloseReason.TRUNCATED);
    assertThat(afterRaw("\025\003\003\000\002\001\000")).hasMessageContaining("handshake");
  }

  private ConnectionException afterRaw(String bytes) throws Exception {
    Net.Pair plain = Net.pair(loop, Options.DEFAULT);
    Tls.server(plain.server(), server().build()).handle(server = new Recorder());
    plain.client().handle(new Recorder());
    plain.client().write(bytes);
    plain.client().end();
    until("it closes", server.closed::isDone);
    return server.closed.get();
  }

  @Test
  void anAwaitedReplyOutlastsTheIdleTimeout() throws Exception {
    Net.Pair plain = Net.pair(loop, Options.DEFAULT.idleTimeout(Duration.ofSeconds(100)));
    Connection asking = Tls.client(plain.client(), client().build(), "localhost");
    Connection answering = Tls.server(plain.server(), server().build());
    asking.handle(client = new Recorder());
    answering.handle(server = new Recorder());
    until("it is open", () -> server.events.contains("open") && client.events.contains("open"));
    CompletableFuture<String> reply = new CompletableFuture<>();
    answering.await(reply, answering::write);
    asking.await(reply, _ -> {});
    for (int i = 0; i < 60; i++) {
      skippedNanos += Duration.ofSeconds(5).toNanos();
      loop.step();
    }
    reply.complete("late");
    until("it arrives", () -> client.text().equals("late") || client.closed.isDone());
    assertThat(client.closed).isNotDone();
  }
}
