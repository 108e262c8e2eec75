package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Errno;
import dev.spindle.sys.OpenFile;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Places where Linux does not do what one would expect of it. */
class KernelAssumptionsTest {
  private static final int ONLY_PORT = 40_000;

  @TempDir Path folder;

  /** Connects to a port that nobody listens on, and then listens on it. */
  static final class Lonely {
    public static void main(String[] args) throws Exception {
      try (Loop loop = Loop.open()) {
        Recorder recorder = new Recorder();
        Net.connect(loop, Address.of(args[0], ONLY_PORT)).handle(recorder);
        Await.stepUntil(loop, "it opens or fails", () -> !recorder.events.isEmpty());
        System.out.println(recorder.events + " " + recorder.closed.getNow(null));
        Net.listen(loop, Address.loopback(ONLY_PORT), Connection::close);
      }
    }
  }

  @Test
  void aSocketThatTheKernelConnectsToItselfIsRefused() throws Exception {
    String setUp =
        "%s link set lo up; echo %d %<d >/proc/sys/net/ipv4/ip_local_port_range"
            .formatted(Child.find("ip"), ONLY_PORT);
    for (String host : List.of("127.0.0.1", "0.0.0.0")) {
      try (Child child =
          Probes.unshared("-rn", setUp, Child.javaCommand(Lonely.class.getName(), host))) {
        assertThat(child.succeed()).startsWith("[close]").contains("ECONNREFUSED");
      }
    }
  }

  @Test
  void anAcceptThatASandboxAlwaysRefusesIsReportedAndDoesNotSpin() throws Exception {
    List<String> echo = Child.javaCommand("dev.spindle.tools.examples.EchoServer", "0");
    try (Child server = Probes.injected("accept4:" + Errno.EPERM.number() + ":200", echo)) {
      Probes.assertEchoes(server.address());
      assertThat(server.err()).containsOnlyOnce("(accept4: EPERM); trying again");
    }
  }

  @Test
  void aUnixListenersOptionsReachItsConnections() throws Exception {
    Options options = Options.DEFAULT.socketOption(SocketOption.SO_SNDBUF, 8192);
    Address address = Address.parse("unix:" + folder.resolve("socket"));
    try (Rig rig = new Rig()) {
      BoundSocket socket = BoundSocket.bind(address, Sockets.STREAM, options);
      rig.run(() -> Net.connect(rig.loop(), address).handle(new Recorder()));
      assertThat(firstAccepted(rig, socket, SocketOption.SO_SNDBUF)).isEqualTo(2 * 8192);
    }
  }

  @Test
  void theClientThatMadeSystemdStartTheServerGetsTheOptionsToo() throws Exception {
    int fd = Sockets.socket(Address.Family.IPV4, Sockets.STREAM);
    Sockets.bind(fd, Address.loopback(0));
    Sockets.listen(fd, 1);
    try (Rig rig = new Rig();
        Socket early = Rig.connect(Sockets.localAddress(fd))) {
      BoundSocket socket = BoundSocket.adopt(fd, Options.DEFAULT);
      assertThat(firstAccepted(rig, socket, SocketOption.TCP_NODELAY)).isOne();
    }
  }

  private static int firstAccepted(Rig rig, BoundSocket socket, SocketOption option)
      throws Exception {
    CompletableFuture<Integer> value = new CompletableFuture<>();
    Net.listen(
        List.of(rig.loop()),
        socket,
        Options.DEFAULT,
        c -> {
          value.complete(Sockets.get(((SocketTransport) c.transport).fd(), option));
          c.abort();
        });
    return Await.result(value);
  }

  @Test
  void shuttingDownTakesEveryClientOfAFullBacklog() throws Exception {
    Address address = Address.parse("unix:" + folder.resolve("socket"));
    AtomicInteger accepted = new AtomicInteger();
    try (Loop loop = Loop.open()) {
      Listener listener =
          Net.listen(
              loop,
              address,
              c -> {
                accepted.incrementAndGet();
                c.abort();
              });
      // A turn accepts before it runs tasks, so the backlog is filled from a task.
      AtomicInteger queued = new AtomicInteger();
      loop.execute(() -> {
        while (joinsTheBacklog(address)) queued.incrementAndGet();
      });
      CompletableFuture<Void> finished = listener.shutdown(Duration.ofSeconds(1));
      Await.stepUntil(loop, "it has shut down", finished::isDone);
      assertThat(accepted.get()).isPositive().isEqualTo(queued.get());
    }
  }

  private static boolean joinsTheBacklog(Address address) {
    int fd = -1;
    try {
      fd = Sockets.socket(Address.Family.UNIX, Sockets.STREAM | Sockets.NONBLOCK);
      return Sockets.connect(fd, address);
    } catch (SysException e) {
      assertThat(e.errno()).isEqualTo(Errno.EAGAIN);
      return false;
    } finally {
      Descriptors.close(fd);
    }
  }

  @Test
  void aFileDatedBeyondAnyInstantOpens() throws Exception {
    // Unlike the disk file systems, tmpfs keeps any 64-bit time.
    Path file = Files.createTempFile(Path.of("/dev/shm"), "spindle", "");
    try (Child touch = Child.program("touch", "-d", "@60000000000000000", file.toString())) {
      touch.succeed();
      try (OpenFile open = OpenFile.open(file)) {
        assertThat(open.modified()).isAfter(Instant.parse("2100-01-01T00:00:00Z"));
      }
    } finally {
      Files.delete(file);
    }
  }
}
