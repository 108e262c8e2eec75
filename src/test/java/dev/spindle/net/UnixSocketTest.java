package dev.spindle.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Memory;
import dev.spindle.sys.OpenFile;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnixSocketTest {
  @AutoClose private final Rig rig = new Rig();
  @TempDir Path folder;

  private Address path() {
    return Address.unix(folder + "/socket");
  }

  private Listener echo(Address address) throws Exception {
    return rig.call(() -> Net.listen(rig.loop(), address, c -> c.handle(Connection::write)));
  }

  private static String socat(String target, String input) throws Exception {
    try (Child socat = Child.program("socat", "-t", "30", "-", target)) {
      return socat.input(input.getBytes(UTF_8)).succeed();
    }
  }

  @Test
  void socatReachesAnAbstractNameOfTheCommandLine() throws Exception {
    String name = "spindle-" + UUID.randomUUID();
    try (Child server = Child.tool("echo", "--listen", "unix:@" + name)) {
      assertThat(server.address()).hasToString("unix:@" + name);
      assertThat(socat("ABSTRACT-CONNECT:" + name, "hello")).isEqualTo("hello");
    }
  }

  @Test
  void namesKeepEveryByteAndThoseTooLongAreRefused() throws Exception {
    String longest = (folder + "/" + "x".repeat(107)).substring(0, 107);
    assertThat(echo(Address.unix(longest)).address().host()).isEqualTo(longest);
    assertThat(socat("UNIX-CONNECT:" + longest, "hello")).isEqualTo("hello");
    for (String name : List.of("@é\0" + UUID.randomUUID() + "\0", folder + "/é")) {
      assertThat(echo(Address.unix(name)).address()).isEqualTo(Address.unix(name));
    }
    for (String name : List.of(longest + "x", "x".repeat(200), "é".repeat(54), "@")) {
      assertThatThrownBy(() -> Address.unix(name)).hasMessageContaining("1 to 107 bytes");
    }
    assertThatThrownBy(() -> Address.unix("a\0b")).hasMessageContaining("zero byte");
  }

  @Test
  void aRestartAfterACrashTakesTheFileOver() throws Exception {
    try (Child crashed = Child.tool("echo", "--listen", path().toString())) {
      crashed.address();
    }
    assertThat(folder.resolve("socket")).exists();
    Listener listener = echo(path());
    assertThat(socat("UNIX-CONNECT:" + path().host(), "one")).isEqualTo("one");
    assertThat(folder.resolve("socket")).as("a connection's close leaves the file").exists();
    listener.close();
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aLiveSocketIsNotRemovedEvenBeforeItListens() throws Exception {
    int fd = Sockets.socket(Address.Family.UNIX, Sockets.STREAM);
    Sockets.bind(fd, path());
    assertThatThrownBy(() -> echo(path())).hasMessageContaining("already in use");
    Descriptors.close(fd);
    Listener live = echo(path());
    assertThatThrownBy(() -> echo(path())).hasMessageContaining("cannot listen on " + path());
    assertThat(live.connections()).isZero();
    assertThat(socat("UNIX-CONNECT:" + path().host(), "alive")).isEqualTo("alive");
  }

  @Test
  void noOtherKindOfFileIsRemoved() throws Exception {
    Path file = Files.writeString(folder.resolve("socket"), "precious");
    assertThatThrownBy(() -> echo(path())).hasMessageContaining("already in use");
    assertThat(file).hasContent("precious");
    Files.delete(file);
    Listener listener = echo(path());
    Files.delete(file);
    Listener successor = echo(path());
    listener.close();
    assertThat(socat("UNIX-CONNECT:" + successor.address().host(), "new")).isEqualTo("new");
  }

  @Test
  void credentialsNameThePeersProcess() throws Exception {
    CompletableFuture<Sockets.Credentials> seen = new CompletableFuture<>();
    rig.call(() -> Net.listen(rig.loop(), path(), c -> seen.complete(UnixSockets.credentials(c))));
    try (Child socat = Child.program("socat", "-", "UNIX-CONNECT:" + path().host())) {
      assertThat(Await.result(seen).pid()).isEqualTo(socat.process().pid());
      assertThat((int) seen.get().uid()).isEqualTo(Files.getAttribute(folder, "unix:uid"));
    }
  }

  @Test
  void aFullBacklogIsRetriedAndNeverLooksConnected() throws Exception {
    int listener = Sockets.socket(Address.Family.UNIX, Sockets.STREAM | Sockets.NONBLOCK);
    try (Loop loop = Loop.open()) {
      Sockets.bind(listener, path());
      Sockets.listen(listener, 1);
      List<Recorder> patient = Stream.generate(Recorder::new).limit(5).toList();
      patient.forEach(each ->
          Net.connect(loop, path(), Options.DEFAULT.connectTimeout(Options.NEVER)).handle(each));
      Recorder hasty = new Recorder();
      Net.connect(loop, path(), Options.DEFAULT.connectTimeout(Duration.ofMillis(30)))
          .handle(hasty);
      Await.stepUntil(loop, "one gives up", hasty.closed::isDone);
      assertThat(hasty.events).containsExactly("close");
      assertThat(hasty.closed.get()).hasMessageContaining("EAGAIN");
      assertThat(patient).filteredOn(each -> each.events.contains("open")).hasSize(2);
      Await.stepUntil(
          loop,
          "the rest connect",
          () -> {
            Sockets.Accepted accepted = Sockets.accept(listener, 0);
            if (accepted != null) Descriptors.close(accepted.fd());
            return patient.stream().allMatch(each -> each.events.contains("open"));
          });
    } finally {
      Descriptors.close(listener);
    }
  }

  @Test
  void aDescriptorArrivesJustBeforeItsMessageAndNoCopyLeaks() throws Exception {
    Descriptors.Pair sockets = Sockets.pair(Sockets.STREAM);
    Descriptors.Pair pipe = Descriptors.pipe();
    Memory one = Memory.allocate(1);
    Recorder received = new Recorder();
    List<Integer> seenAt = new ArrayList<>();
    try (Loop loop = Loop.open()) {
      Connection sender = Net.adopt(loop, sockets.first(), Options.DEFAULT);
      Connection receiver = Net.adopt(loop, sockets.second(), Options.DEFAULT);
      receiver.handle(received);
      UnixSockets.receiveDescriptors(
          receiver,
          fd -> {
            seenAt.add(received.bytes.size());
            Descriptors.write(fd, one, 0, 1);
            Descriptors.close(fd);
          });
      sender.write(new byte[2 << 20]);
      UnixSockets.sendDescriptor(sender, pipe.second(), "here".getBytes(UTF_8));
      Await.stepUntil(loop, "all arrives", () -> received.text().endsWith("here"));
      sender.write(new byte[2 << 20]);
      UnixSockets.sendDescriptor(sender, pipe.second(), "never".getBytes(UTF_8));
      sender.abort();
      Descriptors.close(pipe.second());
    }
    assertThat(seenAt)
        .singleElement()
        .satisfies(at -> assertThat(at).isBetween((2 << 20) - Hub.READ_BYTES, 2 << 20));
    assertThat(Descriptors.read(pipe.first(), one, 0, 1)).isOne();
    assertThat(Descriptors.read(pipe.first(), one, 0, 1)).as("every write end is closed").isZero();
    Descriptors.close(pipe.first());
  }

  @Test
  void anotherLanguageTakesAPassedDescriptor() throws Exception {
    Path file = Files.writeString(folder.resolve("file"), "contents");
    try (var opened = OpenFile.open(file)) {
      rig.call(() ->
          Net.listen(
              rig.loop(),
              path(),
              c -> UnixSockets.sendDescriptor(c, opened.descriptor(), new byte[1])));
      String script =
          "import os, socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]);"
              + " print(os.read(socket.recv_fds(s, 1, 1)[1][0], 99).decode())";
      try (Child python = Child.program("python3", "-c", script, path().host())) {
        assertThat(python.succeed()).isEqualTo("contents\n");
      }
    }
  }

  @Test
  void tcpHasNoCredentials() throws IOException {
    try (Loop loop = Loop.open()) {
      Listener listener = Net.listen(loop, Address.loopback(0), Connection::abort);
      assertThatThrownBy(() -> UnixSockets.credentials(Net.connect(loop, listener.address())))
          .hasMessageContaining("not over a Unix socket");
    }
  }
}
