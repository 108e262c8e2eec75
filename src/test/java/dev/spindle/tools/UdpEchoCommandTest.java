package dev.spindle.tools;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.loop.Loop;
import dev.spindle.net.DatagramEndpoint;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Sockets;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UdpEchoCommandTest {
  private static void assertEchoes(String socatAddress) throws Exception {
    try (Child socat = Child.program("socat", "-t60", "-", socatAddress)) {
      socat.input("hello\n".getBytes(UTF_8)).awaitOutput("hello\n");
      assertThat(socat.out()).isEqualTo("hello\n");
    }
  }

  @Test
  void severalLoopsShareOnePortThatNoOtherServerCanTake() throws Exception {
    try (Child server = Child.tool("udp-echo", "--listen", "0", "--loops", "3");
        DatagramSocket client = new DatagramSocket(Address.loopback(0).toInet())) {
      client.setSoTimeout((int) Await.PATIENCE.toMillis());
      // Not connected, because the JDK then skips an empty datagram.
      var to = server.address().toInet();
      for (int size = 0; size < 60_000; size += 601) {
        client.send(new DatagramPacket(Rig.randomBytes(size), size, to));
        DatagramPacket reply = new DatagramPacket(new byte[65_536], 65_536);
        client.receive(reply);
        assertThat(Arrays.copyOf(reply.getData(), reply.getLength()))
            .isEqualTo(Rig.randomBytes(size));
      }
      try (Child second = Child.tool("udp-echo", "--listen", server.address().toString())) {
        assertThat(second.exitCode()).isNotZero();
        assertThat(second.err()).hasLineCount(1).contains("already in use");
      }
      assertThat(server.err()).isEmpty();
    }
  }

  @Test
  void aUnixServerRestartsAfterACrash(@TempDir Path folder) throws Exception {
    Path path = folder.resolve("echo");
    for (int life = 0; life < 2; life++) {
      try (Child server = Child.tool("udp-echo", "--listen", "unix:" + path)) {
        server.address();
        assertEchoes("UNIX-SENDTO:" + path + ",bind=" + folder.resolve("client" + life));
      }
      assertThat(path).exists();
    }
  }

  @Test
  void theExampleAnswersSocat() throws Exception {
    try (Child server = Child.java("dev.spindle.tools.examples.UdpEchoServer", "[::1]:0")) {
      assertEchoes("UDP6:" + server.address());
      server.signal("TERM");
      server.succeed();
    }
  }

  @Test
  void onSigtermItSendsItsQueuedRepliesAndRemovesItsFile(@TempDir Path folder) throws Exception {
    Path path = folder.resolve("echo");
    try (Child server = Child.tool("udp-echo", "--listen", "unix:" + path, "--loops", "2");
        Loop loop = Loop.open()) {
      var client = DatagramEndpoint.connect(loop, server.address());
      for (int i = 0; i < 200; i++) client.peer().send(new byte[32 * 1024]);
      Await.stepUntil(
          loop,
          "the server has read them all",
          () -> client.counts().sent() == 200 && Sockets.unsent(client.descriptor()) == 0);
      // With no handler yet, the client has left most of the replies in the server's queues.
      server.signal("TERM");
      client.handle(datagram -> {});
      Await.stepUntil(loop, "every reply has come", () -> client.counts().received() == 200);
      server.succeed();
      assertThat(server.err()).isEmpty();
      assertThat(path).doesNotExist();
    }
  }
}
