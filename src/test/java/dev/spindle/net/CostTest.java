package dev.spindle.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.spindle.Probes;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a message, an idle connection and a client that never reads cost a server. */
class CostTest extends SteppedSockets {
  private static final String ECHO = "dev.spindle.tools.examples.EchoServer";

  @ParameterizedTest
  @ValueSource(ints = {64, 64 * 1024})
  void anEchoAllocatesNothingPerMessage(int size) throws Exception {
    ByteBuffer message = ByteBuffer.allocateDirect(size);
    Options options = Options.DEFAULT.idleTimeout(Duration.ofHours(1));
    Listener listener =
        Net.listen(loop, Address.loopback(0), options, c -> c.handle(Connection::write));
    Connection client = Net.connect(loop, listener.address());
    long[] received = {0};
    client.handle((c, in) -> {
      received[0] += in.size();
      in.skip(in.size());
    });
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    int messages = 2000;
    long least = Long.MAX_VALUE;
    // The first round loads classes, and the compiler allocates a little whenever it likes.
    for (int round = 0; round < 4; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < messages; i++) {
        received[0] = 0;
        client.write(message.clear());
        while (received[0] < size) loop.step();
      }
      least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
    }
    assertThat(least).isLessThan(messages);
  }

  @Test
  void aRequestTakesOneRecvAndOneSendAndNoEpollCtl() throws Exception {
    Path trace = folder.resolve("trace");
    try (Child server =
            Probes.under(
                Child.javaCommand(ECHO, "0"),
                "strace",
                "-f",
                "--seccomp-bpf",
                "-o",
                trace.toString(),
                "-e",
                "trace=%network,epoll_ctl,ioctl,writev");
        Socket client = Rig.connect(server.address())) {
      for (int i = 0; i < 100; i++) Probes.assertEchoes(client);
      client.getOutputStream().write("done".getBytes(UTF_8));
      Await.until("the trace is whole", () -> Files.readString(trace).contains("\"done\""));
      List<String> calls =
          Files.readAllLines(trace).stream()
              .dropWhile(line -> !line.contains("\"ping\""))
              .takeWhile(line -> !line.contains("\"done\""))
              .filter(line -> line.matches("\\d+ +\\w+\\(.*"))
              .map(line -> line.split("[ (]+")[1])
              .toList();
      assertThat(String.join(" ", calls)).isEqualTo("recvfrom sendto ".repeat(100).strip());
    }
  }

  @Test
  void anIdleConnectionTakesUnderThreeHundredBytesOfHeap() throws Exception {
    try (Child child =
        Child.java(
            "-XX:+UseSerialGC",
            "-XX:-UseTLAB",
            "-XX:MarkSweepDeadRatio=0",
            "-Xmx64m",
            ChildScenarios.class.getName(),
            "idle")) {
      assertThat(Integer.parseInt(child.succeed())).isBetween(100, 300);
    }
  }

  @Test
  void aClientThatSendsWithoutReadingDoesNotGrowTheServer() throws Exception {
    try (Child server = Child.java("-Xmx16m", "-Xint", ECHO, "0");
        SocketChannel deaf = SocketChannel.open(server.address().toInet());
        Socket other = Rig.connect(server.address())) {
      Probes.assertEchoes(other);
      long before = Probes.residentBytes(server.process().pid());
      deaf.configureBlocking(false);
      ByteBuffer chunk = ByteBuffer.allocateDirect(1 << 20);
      long sent = 0;
      // Each echo for the other client shows that the server has had a turn to read in.
      for (int refused = 0; refused < 200; ) {
        int count = deaf.write(chunk.clear());
        refused = count == 0 ? refused + 1 : 0;
        assertThat(sent += count)
            .as("bytes that the kernel and the server took")
            .isLessThan(256 << 20);
        Probes.assertEchoes(other);
      }
      assertThat(Probes.residentBytes(server.process().pid()) - before).isLessThan(3 << 20);
      deaf.configureBlocking(true);
      deaf.shutdownOutput();
      assertThat(deaf.socket().getInputStream().transferTo(OutputStream.nullOutputStream()))
          .isEqualTo(sent);
    }
  }
}
