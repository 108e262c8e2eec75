package dev.spindle.tools;

import static dev.spindle.support.Rig.randomBytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EchoAndClientTest {
  @TempDir Path folder;

  /** Starts a command whose only source of names is a file of the test's. */
  private Child tool(String line) throws IOException {
    Path hosts = folder.resolve("hosts");
    if (!Files.exists(hosts)) Files.writeString(hosts, "127.0.0.1 localhost\n");
    List<String> command =
        new ArrayList<>(Child.toolCommand(line.isEmpty() ? new String[0] : line.split(" ")));
    command.addAll(1, List.of("-Djdk.net.hosts.file=" + hosts, "-XX:TieredStopAtLevel=1"));
    return new Child(Map.of(), command);
  }

  private void assertRefused(String line, String reason) throws Exception {
    try (Child child = tool(line).input(new byte[0])) {
      assertThat(child.exitCode()).isNotZero();
      assertThat(child.err()).hasLineCount(1).startsWith("spindle: ").contains(reason);
      assertThat(child.out()).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({"0, 127.0.0.1", "localhost:0 --loops 3, 127.0.0.1", "[::1]:0 --spin 50us, ::1"})
  void echoListensWhereItIsToldWithNoWarning(String options, String host) throws Exception {
    try (Child server = tool("echo --listen " + options)) {
      assertThat(server.address().host()).isEqualTo(host);
      for (int i = 0; i < 3; i++) Probes.assertEchoes(server.address());
      assertThat(server.out()).isEqualTo("listening on " + server.address() + "\n");
      assertThat(server.err()).isEmpty();
    }
  }

  @Test
  void echoListensOnLoopbackByDefault() throws Exception {
    try (Child server =
        Probes.unshared("-rn", Child.find("ip") + " link set lo up", Child.toolCommand("echo"))) {
      assertThat(server.address()).hasToString("127.0.0.1:7000");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1:0", "unix:FOLDER/socket", "unix:@FOLDER"})
  void theClientGetsABulkUploadBackFromTheEcho(String listen) throws Exception {
    byte[] bytes = randomBytes(8 << 20);
    try (Child server = tool("echo --listen " + listen.replace("FOLDER", folder.toString()));
        Child client =
            tool("client --to " + server.address().toString().replace("127.0.0.1", "localhost"))
                .input(bytes)) {
      assertThat(client.exitCode()).isZero();
      assertThat(Arrays.mismatch(client.outBytes(), bytes)).isEqualTo(-1);
      assertThat(client.err() + server.err()).isEmpty();
    }
  }

  @Test
  void theClientPrintsWhatCameBeforeAResetAndFails() throws Exception {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Child client = tool("client --to 127.0.0.1:" + server.getLocalPort())) {
      server.setSoTimeout((int) Await.PATIENCE.toMillis());
      try (Socket peer = server.accept()) {
        peer.getOutputStream().write("partial".getBytes(UTF_8));
        peer.setSoLinger(true, 0);
      }
      assertThat(client.exitCode()).isOne();
      assertThat(client.out()).isEqualTo("partial");
      assertThat(client.err()).hasLineCount(1).contains("reset by peer");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', subcommand", "ecco, ecco", "echo --listen 70000, 65535",
        "echo --listen nowhere:0, unknown host",
    "echo --listen 0 --loops 0, --loops", "echo --listen 0 --spin 50, 50us", "client, --to",
        "client --to nowhere:1, cannot look up nowhere"
  })
  void aMistakeGetsOneLine(String line, String reason) throws Exception {
    assertRefused(line, reason);
  }

  @Test
  void aPortThatIsTakenOrDeafGetsOneLine() throws Exception {
    try (Socket holder = new Socket()) {
      holder.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      assertRefused("echo --listen " + holder.getLocalPort(), "address already in use");
      assertRefused("client --to " + holder.getLocalPort(), "connection refused");
    }
  }

  @ParameterizedTest
  @CsvSource({"--help, client", "echo --help, --spin", "client -h, --to"})
  void helpGoesToStandardOutput(String line, String mention) throws Exception {
    try (Child child = tool(line)) {
      assertThat(child.succeed()).startsWith("Usage:").contains(mention);
      assertThat(child.err()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"EchoServer", "RawEpollServer"})
  void anExampleEchoesABulkUploadAndOutlivesAReset(String name) throws Exception {
    byte[] bytes = randomBytes(16 << 20);
    try (Child server = Child.java("dev.spindle.tools.examples." + name, "0");
        Socket client = Rig.connect(server.address())) {
      try (Socket rude = Rig.connect(server.address())) {
        Probes.assertEchoes(rude);
        rude.setSoLinger(true, 0);
      }
      Rig.inBackground(() -> {
        client.getOutputStream().write(bytes);
        client.shutdownOutput();
        return null;
      });
      assertThat(Arrays.mismatch(client.getInputStream().readAllBytes(), bytes)).isEqualTo(-1);
    }
  }
}
