package dev.spindle.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spindle.buffer.Input;
import dev.spindle.monitor.Monitor;
import dev.spindle.net.CloseReason;
import dev.spindle.net.Connection;
import dev.spindle.net.Listener;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.SocketOption;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** The server against the JDK's sockets, curl and openssl. */
@ParameterizedClass
@CsvSource({"SunJSSE,TLSv1.3", "SunJSSE,TLSv1.2", "Conscrypt,TLSv1.3", "Conscrypt,TLSv1.2"})
@Tag("conscrypt")
class TlsSocketTest {
  @Parameter(0)
  String provider;

  @Parameter(1)
  String version;

  private final Rig rig = new Rig();
  private final LinkedBlockingQueue<Recorder> served = new LinkedBlockingQueue<>();
  private volatile Connection latest;
  private Listener listener;
  private Socket raw;

  private static class Echo extends Recorder {
    @Override
    public void onData(Connection c, Input in) {
      c.write(in);
    }

    @Override
    public void onEnd(Connection c, Input rest) {
      events.add("end");
      c.close();
    }
  }

  @AfterEach
  void stop() throws IOException {
    if (raw != null) raw.close();
    rig.close();
    assertThat(rig.reports).isEmpty();
  }

  private void serve(Supplier<Recorder> handlers) throws Exception {
    TlsContext context = Pki.server(provider).versions(version).build();
    listener =
        rig.listen(
            Options.DEFAULT.socketOption(SocketOption.SO_SNDBUF, 32 * 1024),
            c -> {
              Recorder handler = handlers.get();
              latest = Tls.server(c, context);
              latest.handle(handler);
              served.add(handler);
            });
  }

  private SSLSocket connect(SSLContext context) throws Exception {
    raw = Rig.connect(listener.address());
    return (SSLSocket)
        context.getSocketFactory().createSocket(raw, "localhost", raw.getPort(), false);
  }

  private SSLSocket echoing(SSLContext context) throws Exception {
    SSLSocket socket = connect(context);
    socket.getOutputStream().write('a');
    assertThat(socket.getInputStream().read()).isEqualTo('a');
    return socket;
  }

  @Test
  void recordsThatWaitedBehindAPauseComeWithNoMoreSent() throws Exception {
    serve(Echo::new);
    SSLSocket socket = echoing(Pki.jdk(version));
    Monitor monitor = Monitor.of(rig.loop());
    // Sent while the loop is held, so that one read takes them all out of the kernel.
    long before =
        rig.call(() -> {
          latest.pause();
          for (String record : new String[] {"one", "two", "xy"}) {
            socket.getOutputStream().write(record.getBytes(UTF_8));
          }
          return monitor.counters().bytesIn();
        });
    Await.until("the records are read", () -> monitor.counters().bytesIn() > before);
    rig.run(latest::resume);
    assertThat(socket.getInputStream().readNBytes(8)).asString().isEqualTo("onetwoxy");
  }

  @Test
  void aCloseNotifyIsACleanEnd() throws Exception {
    serve(Echo::new);
    SSLSocket socket = echoing(Pki.jdk(version));
    socket.shutdownOutput();
    assertThat(socket.getInputStream().read()).isEqualTo(-1);
    Recorder handler = served.take();
    assertThat(Await.result(handler.closed) == null).isTrue();
    assertThat(handler.events).containsExactly("open", "end", "close");
  }

  @Test
  void aBareFinIsTruncationThatLosesNeitherTheReplyNorTheSession() throws Exception {
    serve(Echo::new);
    SSLContext context = Pki.jdk(version);
    SSLSocket socket = echoing(context);
    long created = socket.getSession().getCreationTime();
    socket.getOutputStream().write("last".getBytes(UTF_8));
    raw.shutdownOutput();
    assertThat(socket.getInputStream().readNBytes(4)).asString().isEqualTo("last");
    Recorder handler = served.take();
    assertThat(Await.result(handler.closed).reason()).isEqualTo(CloseReason.TRUNCATED);
    assertThat(handler.events).containsExactly("open", "close");
    raw.close();
    // TLS 1.3 resumes only by tickets, and Conscrypt issues none.
    if (provider.equals("Conscrypt") && version.equals("TLSv1.3")) return;
    Await.until("the clock moves", () -> System.currentTimeMillis() > created);
    assertThat(echoing(context).getSession().getCreationTime()).isEqualTo(created);
  }

  /** Runs openssl's client until the server closes, and returns all that it prints. */
  private String openssl(String options) throws Exception {
    String words = "s_client -ign_eof -connect " + listener.address() + " " + options;
    try (Child client = Child.program("openssl", words.split(" "))) {
      return client.input(new byte[0]).succeed();
    }
  }

  private void greetAndClose(Function<Connection, String> greeting) throws Exception {
    serve(() ->
        new Recorder() {
          @Override
          public void onOpen(Connection c) {
            c.write(greeting.apply(c));
            c.close();
          }
        });
  }

  @Test
  void aSessionIsResumedOnlyUnderTheNameThatItWasMadeFor() throws Exception {
    greetAndClose(c -> "<" + Tls.serverName(c) + ">");
    Path session = Pki.file(provider + version + ".session");
    assertThat(openssl("-servername a.test -sess_out " + session)).contains("<a.test>");
    if (provider.equals("Conscrypt") && version.equals("TLSv1.3")) return;
    assertThat(openssl("-servername a.test -sess_in " + session)).contains("<a.test>", "Reused,");
    String other = openssl("-servername b.test -sess_in " + session);
    assertThat(other).contains("<b.test>");
    // Conscrypt has no setting for this, but does give the new name.
    if (provider.equals("SunJSSE")) assertThat(other).contains("New,");
  }

  @Test
  void aClientThatWantsSmallRecordsGetsEverything() throws Exception {
    String reply = "0123456789".repeat(20_000);
    greetAndClose(c -> reply);
    assertThat(openssl("-quiet -maxfraglen 512").equals(reply)).isTrue();
  }

  @Test
  void aKeyUpdateAfterThisSideHasEndedLosesNoInput() throws Exception {
    assumeTrue(version.equals("TLSv1.3"), "TLS 1.2 has no key updates");
    serve(Recorder::new);
    SSLSocket socket = connect(Pki.jdk(version));
    socket.getOutputStream().write('a');
    Recorder handler = served.take();
    Await.until("it is open", () -> handler.text().equals("a"));
    rig.run(latest::end);
    socket.startHandshake();
    socket.getOutputStream().write("after".getBytes(UTF_8));
    socket.shutdownOutput();
    raw.shutdownOutput();
    assertThat(Await.result(handler.closed)).isNull();
    assertThat(handler.text()).isEqualTo("aafter");
  }

  @Test
  void aForgedAlertIsNoCleanEnd() throws Exception {
    serve(Echo::new);
    echoing(Pki.jdk(version));
    byte[] forged = new byte[5 + 26];
    System.arraycopy(new byte[] {21, 3, 3, 0, 26}, 0, forged, 0, 5);
    raw.getOutputStream().write(forged);
    Recorder handler = served.take();
    assertThat(Await.result(handler.closed).reason()).isEqualTo(CloseReason.PROTOCOL);
    assertThat(handler.hasEnded()).isFalse();
  }

  @Test
  void renegotiationAndAFloodOfKeyUpdatesAreCutOff() throws Exception {
    serve(Echo::new);
    SSLSocket socket = echoing(Pki.jdk(version));
    assertThatThrownBy(
            () -> {
              for (int i = 0; i < 5000; i++) {
                socket.startHandshake();
                socket.getOutputStream().write('a');
                if (socket.getInputStream().read() < 0) throw new IOException("ended");
              }
            })
        .isInstanceOf(IOException.class);
    assertThat(Await.result(served.take().closed))
        .hasMessageContaining(version.equals("TLSv1.2") ? "renegotiate" : "with no data");
  }

  @Test
  void onCloseWaitsUntilTheCiphertextHasLeft() throws Exception {
    byte[] reply = Rig.randomBytes(3_000_000);
    CompletableFuture<Void> stopped = new CompletableFuture<>();
    serve(() ->
        new Echo() {
          @Override
          public void onData(Connection c, Input in) {
            in.skip(in.size());
            c.write(reply);
          }
        });
    SSLSocket socket = connect(Pki.jdk(version));
    socket.getOutputStream().write('?');
    socket.shutdownOutput();
    raw.shutdownOutput();
    served.take().closed.thenRun(rig.loop()::stop).thenRun(() -> stopped.complete(null));
    assertThat(socket.getInputStream().readAllBytes()).isEqualTo(reply);
    Await.result(stopped);
  }

  @Test
  void aResetIsNoticedWhileBothDirectionsAreFull() throws Exception {
    serve(Echo::new);
    SSLSocket socket = echoing(Pki.jdk(version));
    Rig.inBackground(() -> {
      socket.getOutputStream().write(new byte[24 << 20]);
      return null;
    });
    Await.until("the echo is full", () -> !rig.call(latest::isWritable));
    raw.setSoLinger(true, 0);
    raw.close();
    assertThat(Await.result(served.take().closed).reason()).isEqualTo(CloseReason.BROKEN);
  }

  @Test
  void aShutdownReachesTheHandler() throws Exception {
    serve(Echo::new);
    echoing(Pki.jdk(version));
    Await.result(listener.shutdown(Duration.ofMillis(50)));
    Recorder handler = served.take();
    assertThat(handler.events).containsExactly("open", "shutdown", "close");
    assertThat(handler.closed.get().reason()).isEqualTo(CloseReason.SHUTDOWN);
  }

  @Test
  void curlAndOpensslTakeAReplyThatEndsWithTheConnection() throws Exception {
    serve(() ->
        new Recorder() {
          @Override
          public void onData(Connection c, Input in) {
            c.write("HTTP/1.0 200 OK\r\n\r\nhello");
            c.close();
          }
        });
    String root = Pki.root().toString();
    String address = listener.address().toString();
    try (Child curl =
            Child.program("curl", "-sS", "--noproxy", "*", "--cacert", root, "https://" + address);
        Child openssl =
            Child.program(
                "openssl",
                "s_client",
                "-quiet",
                "-verify_return_error",
                "-CAfile",
                root,
                "-connect",
                address)) {
      assertThat(curl.succeed()).isEqualTo("hello");
      assertThat(openssl.input("GET\n".getBytes(UTF_8)).succeed()).endsWith("hello");
      assertThat(openssl.err()).doesNotContain("unexpected eof");
    }
  }
}
