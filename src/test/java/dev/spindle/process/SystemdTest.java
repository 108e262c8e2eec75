package dev.spindle.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Child;
import dev.spindle.sys.Address;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SystemdTest {
  @TempDir Path folder;

  private static Child activate(String processes, Path... sockets) throws Exception {
    List<String> command = new ArrayList<>(List.of(Child.find("systemd-socket-activate")));
    // It clears the environment, which under make sanitize holds the sanitizers.
    command.addAll(List.of("-ELD_PRELOAD", "-EASAN_OPTIONS", "-EUBSAN_OPTIONS"));
    for (Path socket : sockets) command.add("--listen=" + socket);
    command.addAll(Child.toolCommand("echo", "--listen", "0", "--processes", processes));
    Child child = new Child(Map.of("SYSTEMD_LOG_TARGET", "console"), command);
    Fixture.awaitError(child, "Listening on " + sockets[sockets.length - 1]);
    return child;
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "1"})
  void theClientThatStartedTheServerIsServedAndTheFileStays(String processes) throws Exception {
    Path file = folder.resolve("socket");
    try (Child server = activate(processes, file)) {
      try (SocketChannel client = SocketChannel.open(UnixDomainSocketAddress.of(file))) {
        client.write(UTF_8.encode("first"));
        client.shutdownOutput();
        assertThat(server.address()).isEqualTo(Address.unix(file.toString()));
        assertThat(Channels.newInputStream(client)).hasContent("first");
      }
      server.signal("TERM");
      server.succeed();
      assertThat(file).exists();
    }
  }

  @Test
  void aSecondSocketIsRefusedAndNotLeftUnserved() throws Exception {
    Path file = folder.resolve("one");
    try (Child server = activate("0", file, folder.resolve("two"))) {
      SocketChannel.open(UnixDomainSocketAddress.of(file)).close();
      assertThat(server.exitCode()).isOne();
      assertThat(server.err()).contains("takes one stream socket, and LISTEN_FDS passed 2");
    }
  }

  @Test
  void variablesMeantForAnotherProcessAreIgnored() throws Exception {
    Map<String, String> inherited = Map.of("LISTEN_FDS", "1", "LISTEN_PID", "1");
    try (Child server = new Child(inherited, Child.toolCommand("echo", "--listen", "0"))) {
      assertThat(Fixture.ask(server.address(), "hello")).isEqualTo("hello");
    }
  }
}
