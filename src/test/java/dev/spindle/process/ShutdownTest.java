package dev.spindle.process;

import static dev.spindle.process.Fixture.ask;
import static dev.spindle.process.Fixture.awaitRefusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShutdownTest {
  private static Child echo(String listen, String processes, String grace) throws Exception {
    return Child.tool("echo", "--listen", listen, "--processes", processes, "--grace", grace);
  }

  @ParameterizedTest
  @CsvSource({"TERM, 0", "INT, 1"})
  void aSignalToEveryProcessRefusesNewClientsAndFinishesTheOld(String signal, String processes)
      throws Exception {
    try (Child server = echo("0", processes, "1h")) {
      Address address = server.address();
      try (Socket client = Rig.connect(address)) {
        assertThat(ask(client, "before")).isEqualTo("before");
        server.signal(signal);
        awaitRefusal(address);
        // As Ctrl-C does. It must not count as a second signal.
        for (ProcessHandle worker : Fixture.workersOf(server)) Fixture.kill(signal, worker);
        assertThat(ask(client, "after")).isEqualTo("after");
      }
      assertThat(server.succeed()).isEqualTo("listening on " + address + "\n");
      assertThat(server.err()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "1"})
  void theDeadlineCutsOffAnIdleClientAndTheSocketFileGoes(String processes, @TempDir Path folder)
      throws Exception {
    Path file = folder.resolve("a b.sock");
    try (Child server = echo("unix:" + file, processes, "50ms")) {
      server.address();
      try (SocketChannel idle = SocketChannel.open(UnixDomainSocketAddress.of(file))) {
        server.signal("TERM");
        server.succeed();
        assertThat(idle.read(ByteBuffer.allocate(1))).isEqualTo(-1);
      }
      assertThat(file).doesNotExist();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "1"})
  void aSecondSignalEndsItAtOnce(String processes) throws Exception {
    try (Child server = echo("0", processes, "1h");
        Socket client = Rig.connect(server.address())) {
      ask(client, "hello");
      List<ProcessHandle> workers = Fixture.workersOf(server);
      server.signal("TERM");
      awaitRefusal(server.address());
      server.signal("INT");
      assertThat(server.exitCode()).isEqualTo(130);
      Await.until("the workers exit", () -> workers.stream().allMatch(Fixture::hasExited));
    }
  }

  @Test
  void theExampleCountsItsClientsAndDrains() throws Exception {
    try (Child server = Child.java("dev.spindle.tools.examples.GracefulServer", "0")) {
      try (Socket client = Rig.connect(server.address())) {
        ask(client, "before");
        server.signal("USR1");
        server.awaitOutput("1 open");
        server.signal("TERM");
        awaitRefusal(server.address());
        assertThat(ask(client, "after")).isEqualTo("after");
      }
      server.succeed();
    }
  }

  @Test
  void aBadCountGetsOneLine() throws Exception {
    try (Child server = echo("0", "-1", "1s")) {
      assertThat(server.exitCode()).isNotZero();
      assertThat(server.err()).isEqualTo("spindle: --processes takes 0 to 1024, not -1\n");
    }
  }
}
