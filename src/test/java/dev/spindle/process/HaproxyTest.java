package dev.spindle.process;

import static dev.spindle.process.Fixture.ask;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.net.BoundSocket;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HaproxyTest {
  private static final String CONFIG =
      """
      global
        maxconn 100
        noreuseport
        stats socket %s mode 600 level admin
      defaults
        mode tcp
        timeout connect 45s
        timeout client 2m
        timeout server 2m
      listen app
        bind %s
        balance roundrobin
        server one %s check inter 10s send-proxy
        server two %s check inter 10s send-proxy-v2
      """;

  @TempDir Path folder;

  @Test
  void serversSeeTheRealClientAndOneDrainsUnderLoadWithNothingLost() throws Exception {
    String script = Files.writeString(folder.resolve("script"), "proxied").toString();
    Address front = freeAddress();
    try (Child one = Child.java(ScriptedServer.class.getName(), "0", script);
        Child two = Child.java(ScriptedServer.class.getName(), "0", script);
        Child haproxy = haproxy(front, one.address(), two.address());
        Traffic traffic = new Traffic(() -> request(front))) {
      traffic.awaitMore(100);
      assertThat(traffic.answers).containsExactlyInAnyOrder(pid(one), pid(two));

      try (Socket held = connectTo(pid(one), front)) {
        command("set server app/one state drain");
        Await.until("only one session is left", () -> sessionsOfOne().equals("1"));
        one.signal("TERM");
        Fixture.awaitRefusal(one.address());
        traffic.awaitMore(50);
        assertThat(request(held)).isEqualTo(pid(one));
      }
      one.succeed();
      traffic.awaitMore(50);
      assertThat(request(front)).isEqualTo(pid(two));
      assertThat(two.err()).as("health checks are not reported").isEmpty();
      assertThat(haproxy.process().isAlive()).isTrue();
    }
  }

  private static Address freeAddress() throws IOException {
    try (var socket = BoundSocket.bind(Address.loopback(0), Sockets.STREAM, Options.DEFAULT)) {
      return socket.address();
    }
  }

  private Child haproxy(Address front, Address one, Address two) throws Exception {
    Path admin = folder.resolve("admin");
    Path config = folder.resolve("haproxy.cfg");
    Files.writeString(config, CONFIG.formatted(admin, front, one, two));
    Child haproxy = Child.program("haproxy", "-db", "-f", config.toString());
    try {
      Await.until("HAProxy is up", () -> isUp() || !haproxy.process().isAlive());
      assertThat(haproxy.process().isAlive()).as(haproxy.err()).isTrue();
      return haproxy;
    } catch (Exception | AssertionError e) {
      haproxy.close();
      throw e;
    }
  }

  private boolean isUp() {
    try {
      return command("show info").contains("Uptime");
    } catch (IOException e) {
      return false;
    }
  }

  private String command(String line) throws IOException {
    try (var admin = SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("admin")))) {
      admin.write(UTF_8.encode(line + "\n"));
      return new String(Channels.newInputStream(admin).readAllBytes(), UTF_8);
    }
  }

  private String sessionsOfOne() throws IOException {
    return command("show stat").replaceAll("(?s).*\napp,one,\\d*,\\d*,(\\d+),.*", "$1");
  }

  private static Socket connectTo(String pid, Address front) throws IOException {
    for (int tries = 0; tries < 1000; tries++) {
      Socket socket = Rig.connect(front);
      if (request(socket).equals(pid)) return socket;
      socket.close();
    }
    throw new AssertionError("no connection reached " + pid);
  }

  private static String request(Address front) throws IOException {
    try (Socket socket = Rig.connect(front)) {
      return request(socket);
    }
  }

  /** Returns who answered, having checked that it saw this socket and not HAProxy's. */
  private static String request(Socket socket) throws IOException {
    String[] answer = ask(socket, "who").split(" ", -1);
    assertThat(answer[1]).isEqualTo("127.0.0.1:" + socket.getLocalPort());
    return answer[0];
  }

  private static String pid(Child child) {
    return Long.toString(child.process().pid());
  }
}
