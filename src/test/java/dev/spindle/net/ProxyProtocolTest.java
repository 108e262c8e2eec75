package dev.spindle.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ProxyProtocolTest {
  private static final Options ON = Options.DEFAULT.proxyProtocol(true);
  private static final String V4 = "c0000201 c0000202 1f90 01bb";

  @AutoClose private final Rig rig = new Rig();

  private static String binary(String hex) {
    return "\r\n\r\n\0\r\nQUIT\n"
        + new String(HexFormat.of().parseHex(hex.replace(" ", "")), ISO_8859_1);
  }

  private Listener listen(Options options) throws Exception {
    return rig.listen(
        options,
        c -> {
          c.write(c.remoteAddress() + " " + c.localAddress() + " ");
          c.handle(Connection::write);
        });
  }

  private static String exchange(Listener listener, String request) throws IOException {
    try (Socket socket = Rig.connect(listener.address())) {
      socket.getOutputStream().write(request.getBytes(ISO_8859_1));
      socket.shutdownOutput();
      return new String(socket.getInputStream().readAllBytes(), ISO_8859_1);
    }
  }

  static Stream<Arguments> good() {
    String six = "20010db8" + "00".repeat(11);
    return Stream.of(
        Arguments.of("PROXY TCP4 192.0.2.1 192.0.2.2 8080 443\r\n", "192.0.2.1:8080 192.0.2.2:443"),
        Arguments.of(
            "PROXY TCP6 2001:db8::1 ::ffff:192.0.2.2 1 2\r\n", "[2001:db8::1]:1 192.0.2.2:2"),
        Arguments.of("PROXY UNKNOWN whatever\r\n", "127.0.0.1:"),
        Arguments.of(binary("21 11 000c" + V4), "192.0.2.1:8080 192.0.2.2:443"),
        Arguments.of(
            binary("21 11 ffff" + V4 + "00".repeat(65_535 - 12)), "192.0.2.1:8080 192.0.2.2:443"),
        Arguments.of(
            binary("21 21 0024" + six + "01" + six + "02 0001 0002"),
            "[2001:db8::1]:1 [2001:db8::2]:2"),
        Arguments.of(binary("20 00 0000"), "127.0.0.1:"),
        Arguments.of(binary("20 11 000c" + V4), "127.0.0.1:"),
        Arguments.of(binary("21 31 00d8" + "00".repeat(216)), "127.0.0.1:"));
  }

  @ParameterizedTest(name = "{index}: {1}")
  @MethodSource("good")
  void theHeaderGivesTheAddressesAndTheRestIsInput(String header, String addresses)
      throws Exception {
    assertThat(exchange(listen(ON), header + "hello")).startsWith(addresses).endsWith(" hello");
    ProxyHeader parser = new ProxyHeader();
    for (byte each : header.getBytes(ISO_8859_1)) {
      assertThat(parser.take(ByteBuffer.wrap(new byte[] {each}), 1)).isOne();
    }
    assertThat(parser.isComplete()).isTrue();
  }

  static Stream<String> bad() {
    return Stream.of(
        "GET / HTTP/1.1\r\n",
        "POST / HTTP/1.1\r\n",
        "PROXY \r\n",
        "PROXY TCP4 192.0.2.1 192.0.2.2 1 2\n",
        "PROXY TCP4 localhost 192.0.2.2 1 2\r\n",
        "PROXY TCP4 unix:a 192.0.2.2 1 2\r\n",
        "PROXY TCP4 ::1 ::1 1 2\r\n",
        "PROXY TCP6 192.0.2.1 192.0.2.2 1 2\r\n",
        "PROXY TCP4 192.0.2.1 192.0.2.2 65536 2\r\n",
        "PROXY UNKNOWN " + "x".repeat(100),
        binary("31 11 000c" + V4),
        binary("21 41 000c" + V4),
        binary("21 21 000c" + V4));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("bad")
  void aBadHeaderIsResetAndReported(String header) throws Exception {
    Listener listener = listen(ON);
    assertThatThrownBy(() -> exchange(listener, header)).isInstanceOf(IOException.class);
    Await.until("it is reported", () -> !rig.reports.isEmpty() && listener.connections() == 0);
    assertThat(rig.reports).singleElement().asString().contains("PROXY protocol header");
  }

  @Test
  void aHeaderIsOnlyInputByDefault() throws Exception {
    String header = "PROXY TCP4 192.0.2.1 192.0.2.2 1 2\r\n";
    assertThat(exchange(listen(Options.DEFAULT), header)).startsWith("127.0.0.1:").endsWith(header);
  }

  @Test
  void aSilentClientIsCutOff() throws Exception {
    try (Socket socket = Rig.connect(listen(ON.connectTimeout(Duration.ofMillis(20))).address())) {
      assertThatThrownBy(socket.getInputStream()::read).hasMessageContaining("reset");
    }
    Await.until(
        "it is reported", () -> rig.reports.toString().contains("no PROXY protocol header came"));
  }

  @Test
  void aHealthCheckThatSendsNothingIsNotReported() throws Exception {
    Listener listener = listen(ON);
    assertThatThrownBy(() -> exchange(listener, "")).isInstanceOf(IOException.class);
    Await.result(listener.shutdown(Duration.ofMinutes(1)));
    assertThat(rig.reports).isEmpty();
  }

  @Test
  void aProxyOnAUnixSocketStillHasCredentials(@TempDir Path folder) throws Exception {
    Path path = folder.resolve("socket");
    CompletableFuture<String> seen = new CompletableFuture<>();
    Callback<Connection> look =
        c -> seen.complete(c.remoteAddress() + " " + UnixSockets.credentials(c).pid());
    rig.call(() -> Net.listen(rig.loop(), Address.unix(path.toString()), ON, look));
    try (SocketChannel proxy = SocketChannel.open(UnixDomainSocketAddress.of(path))) {
      proxy.write(ISO_8859_1.encode(binary("21 11 000c" + V4)));
      assertThat(Await.result(seen)).isEqualTo("192.0.2.1:8080 " + ProcessHandle.current().pid());
    }
  }
}
