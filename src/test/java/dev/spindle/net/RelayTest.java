package dev.spindle.net;

import static dev.spindle.support.Rig.randomBytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.buffer.Input;
import dev.spindle.codec.Decoder;
import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RelayTest {
  private static final int BULK = 32 << 20;

  @AutoClose private final Rig rig = new Rig();

  @AutoClose
  private final ServerSocket back = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

  private final CompletableFuture<Relay> done = new CompletableFuture<>();
  private final CompletableFuture<Connection> upstream = new CompletableFuture<>();

  RelayTest() throws IOException {}

  private void relay(Connection client) {
    Connection server = Net.connect(rig.loop(), Address.loopback(back.getLocalPort()));
    upstream.complete(server);
    Relay.between(client, server).done().thenAccept(done::complete);
  }

  private Socket connect(Callback<Connection> onAccept) throws Exception {
    return Rig.connect(rig.listen(onAccept).address());
  }

  private static Future<?> sendAndEnd(Socket socket, byte[] bytes) {
    return Rig.inBackground(() -> {
      socket.getOutputStream().write(bytes);
      socket.shutdownOutput();
      return null;
    });
  }

  private static void expect(Socket socket, byte[] bytes) throws IOException {
    assertThat(Arrays.mismatch(socket.getInputStream().readAllBytes(), bytes)).isEqualTo(-1);
  }

  @Test
  void eachDirectionEndsByItselfAndIsCounted() throws Exception {
    try (Socket client = connect(this::relay);
        Socket server = back.accept()) {
      sendAndEnd(client, randomBytes(BULK));
      expect(server, randomBytes(BULK));
      sendAndEnd(server, randomBytes(BULK + 1));
      expect(client, randomBytes(BULK + 1));
    }
    Relay relay = Await.result(done);
    assertThat(List.of(relay.bytesFromFirst(), relay.bytesFromSecond()))
        .containsExactly((long) BULK, BULK + 1L);
    assertThat(relay.failure() == null).isTrue();
  }

  @Test
  void aBlockedRelayHoldsLittleAndLeavesNothingInThePipeForAnother() throws Exception {
    try (Socket blocked = connect(this::relay);
        Socket blockedServer = back.accept()) {
      sendAndEnd(blocked, randomBytes(BULK));
      Connection full = Await.result(upstream);
      Await.until("it is full", () -> rig.call(() -> !full.isWritable()));
      try (Socket other = connect(this::relay);
          Socket otherServer = back.accept()) {
        sendAndEnd(other, randomBytes(BULK - 1));
        expect(otherServer, randomBytes(BULK - 1));
      }
      assertThat(rig.call(full::queuedBytes)).isLessThan(1 << 20);
      expect(blockedServer, randomBytes(BULK));
    }
  }

  @Test
  void bytesAlreadyReadGoFirst() throws Exception {
    Handler router = Decoder.lines(99).handler((c, line) -> relay(c));
    try (Socket client = connect(c -> c.handle(router))) {
      sendAndEnd(client, "route\nthe rest".getBytes(UTF_8));
      try (Socket server = back.accept()) {
        expect(server, "the rest".getBytes(UTF_8));
      }
    }
  }

  @Test
  void anEndThatCameBeforeTheRelayIsPassedOn() throws Exception {
    Recorder waiter =
        new Recorder() {
          @Override
          public void onEnd(Connection c, Input rest) {
            rig.loop().execute(() -> relay(c));
          }
        };
    try (Socket client = connect(c -> c.handle(waiter))) {
      client.shutdownOutput();
      try (Socket server = back.accept()) {
        expect(server, new byte[0]);
        sendAndEnd(server, randomBytes(10));
        expect(client, randomBytes(10));
      }
    }
  }

  @Test
  void aCloseThatCameBeforeTheRelayEndsIt() throws Exception {
    Recorder first = new Recorder();
    Listener listener =
        rig.listen(c -> {
          c.handle(first);
          c.abort();
          first.closed.thenRun(() -> rig.loop().execute(() -> relay(c)));
        });
    rig.call(() -> Net.connect(rig.loop(), listener.address()));
    assertThat(Await.result(done).failure()).hasMessageContaining("before the relay began");
  }

  @Test
  void aResetIsPassedOnAfterTheBytesBeforeIt() throws Exception {
    try (Socket client = connect(this::relay)) {
      try (Socket server = back.accept()) {
        server.getOutputStream().write("last words".getBytes(UTF_8));
        server.setSoLinger(true, 0);
      }
      assertThat(client.getInputStream().readNBytes(10)).asString(UTF_8).isEqualTo("last words");
      assertThatThrownBy(client.getInputStream()::read).hasMessageContaining("reset");
    }
    assertThat(Await.result(done).failure().reason()).isEqualTo(CloseReason.BROKEN);
  }

  @Test
  void aClientThatResetsInMidDownloadCostsOnlyItsRelay() throws Exception {
    try (Socket client = connect(this::relay);
        Socket server = back.accept()) {
      Future<?> sending = sendAndEnd(server, new byte[4 * BULK]);
      client.getInputStream().skipNBytes(BULK / 4);
      client.setSoLinger(true, 0);
      client.close();
      assertThatThrownBy(() -> Await.result(sending)).hasCauseInstanceOf(IOException.class);
    }
    assertThat(Await.result(done).failure().reason()).isEqualTo(CloseReason.BROKEN);
    assertThat(rig.reports).isEmpty();
  }

  @Test
  void aServerThatRefusesResetsTheClientAndIsReportedOnce() throws Exception {
    back.close();
    assertThatThrownBy(
            () -> {
              try (Socket client = connect(this::relay)) {
                client.getInputStream().read();
              }
            })
        .hasMessageContaining("reset");
    Await.result(done);
    assertThat(rig.reports).singleElement().asString().contains("ECONNREFUSED");
  }

  @Test
  void urgentDataDoesNotEndOrStallASplice() throws Exception {
    try (Socket client = connect(this::relay);
        Socket server = back.accept()) {
      Rig.inBackground(() -> {
        client.getOutputStream().write(new byte[1 << 20]);
        client.sendUrgentData('!');
        return sendAndEnd(client, new byte[1 << 20]);
      });
      expect(server, new byte[2 << 20]);
    }
  }

  @Test
  void aConnectionThatIsNotASocketIsCopied() throws Exception {
    Callback<Connection> toMemory =
        c -> {
          Net.Pair pair = Net.pair(rig.loop(), Options.DEFAULT);
          pair.server().handle(Connection::write);
          Relay.between(c, pair.client());
        };
    try (Socket client = connect(toMemory)) {
      sendAndEnd(client, randomBytes(BULK));
      expect(client, randomBytes(BULK));
    }
  }

  @Test
  void theProxyCommandSplicesBetweenSocatAndAUnixServer(@TempDir Path folder) throws Exception {
    Address echo = Address.unix(folder + "/echo");
    rig.call(() -> Net.listen(rig.loop(), echo, c -> c.handle(Connection::write)));
    Path trace = folder.resolve("trace");
    List<String> command =
        new ArrayList<>(
            List.of(
                Child.find("strace"),
                "-f",
                "--seccomp-bpf",
                "-e",
                "trace=splice",
                "-o",
                trace.toString()));
    command.addAll(Child.toolCommand("proxy", "--listen", "0", "--to", echo.toString()));
    try (Child proxy = new Child(Map.of(), command);
        Child socat =
            Child.program("socat", "-b", "262144", "-t", "30", "-", "TCP:" + proxy.address())) {
      socat.input(randomBytes(BULK)).succeed();
      assertThat(Arrays.mismatch(socat.outBytes(), randomBytes(BULK))).isEqualTo(-1);
      assertThat(Files.readString(trace)).containsPattern("splice.* = \\d{5}");
    }
  }

  @Test
  void theExampleCountsWhatItsClientSent() throws Exception {
    String to = rig.listen(c -> c.handle(Connection::write)).address().toString();
    try (Child proxy = Child.java("dev.spindle.tools.examples.ProxyServer", "0", to);
        Socket client = Rig.connect(proxy.address())) {
      sendAndEnd(client, randomBytes(1000));
      expect(client, randomBytes(1000));
      assertThat(proxy.awaitOutput("sent (\\d+)\n").group(1)).isEqualTo("1000");
    }
  }

  @Test
  void aRelayThatStartsAtTheEndOfInputForwardsWhatWasLeft() throws Exception {
    Handler undecided =
        new Handler() {
          @Override
          public void onData(Connection c, Input in) {}

          @Override
          public void onEnd(Connection c, Input rest) {
            relay(c);
          }
        };
    try (Socket client = connect(c -> c.handle(undecided))) {
      Await.result(sendAndEnd(client, randomBytes(3)));
      try (Socket server = back.accept()) {
        expect(server, randomBytes(3));
      }
      assertThat(Await.result(done).bytesFromFirst()).isEqualTo(3);
    }
  }

  @Test
  void aRelayThatStartsAfterAHalfCloseWaitsForASlowAnswer() throws Exception {
    AtomicLong nanos = new AtomicLong();
    try (Loop loop = Loop.open(nanos::get)) {
      Net.Pair front = Net.pair(loop, Options.DEFAULT);
      Net.Pair rear = Net.pair(loop, Options.DEFAULT);
      Recorder client = new Recorder();
      front.client().handle(client);
      front.client().write("header");
      front.client().end();
      front.server().handle((c, in) -> in.skip(in.size()));
      Await.stepUntil(loop, "the end is told", front.server().inbound::isOver);
      Relay.between(front.server(), rear.client());
      for (int second = 0; second < 30; second++) {
        nanos.addAndGet(1_000_000_000);
        loop.step();
      }
      rear.server().write("late");
      Await.stepUntil(loop, "the answer comes", () -> client.text().equals("late"));
    }
  }

  @Test
  void theProxyCommandRefusesToRelayToItselfUnderAnotherName() throws Exception {
    // The port is taken, so nothing is served even if the check lets this through.
    String port = String.valueOf(back.getLocalPort());
    try (Child proxy = Child.tool("proxy", "--listen", "0.0.0.0:" + port, "--to", port)) {
      assertThat(proxy.exitCode()).isNotZero();
      assertThat(proxy.err()).hasLineCount(1).contains("relay to itself");
    }
  }
}
