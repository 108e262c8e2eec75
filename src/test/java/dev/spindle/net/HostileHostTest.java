package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Errno;
import java.io.File;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Children on hosts that lack something, or whose system calls fail. */
class HostileHostTest {
  private static final String ECHO = "dev.spindle.tools.examples.EchoServer";
  private static final String SCENARIOS = ChildScenarios.class.getName();

  @TempDir Path folder;

  private static String rule(String call, Errno errno, int times) {
    return call + ":" + errno.number() + ":" + times + ",";
  }

  private static Child echo(String rules) throws IOException {
    return Probes.injected(rules, Child.javaCommand(ECHO, "0"));
  }

  private static long wakeUps(Child child) throws IOException {
    long total = 0;
    for (File task : new File("/proc/" + child.process().pid() + "/task").listFiles()) {
      // The launcher's two threads have this name, and one of them runs the loop.
      try {
        String[] stat = Files.readString(task.toPath().resolve("stat")).split(" ");
        if (stat[1].equals("(java)")) {
          total += Long.parseLong(Probes.field(task + "/status", "voluntary_ctxt_switches"));
        }
      } catch (IOException _) {
        // A compiler thread has ended.
      }
    }
    return total;
  }

  @Test
  void atTheDescriptorLimitTheServerSleepsReportsOnceAndRecovers() throws Exception {
    List<Socket> clients = new ArrayList<>();
    try (Child server = Probes.under(Child.javaCommand(ECHO, "0"), "prlimit", "--nofile=64")) {
      Address address = server.address();
      for (int i = 0; i < 100; i++) clients.add(Rig.connect(address));
      Await.until("it reports", () -> server.err().contains("EMFILE"));
      long before = wakeUps(server);
      Await.until("it sleeps between tries", () -> wakeUps(server) >= before + 4);
      Probes.assertEchoes(clients.get(0));
      for (Socket client : clients.subList(0, 70)) client.close();
      for (Socket client : clients.subList(70, 100)) Probes.assertEchoes(client);
      assertThat(server.err())
          .containsOnlyOnce("ulimit -n")
          .contains("WARNING")
          .doesNotContain("Error");
    } finally {
      for (Socket client : clients) client.close();
    }
  }

  @Test
  void theLoggerWorksWhenOutgoingConnectionsHaveTakenEveryDescriptor() throws Exception {
    try (Child child =
        Probes.under(Child.javaCommand(SCENARIOS, "crowd"), "prlimit", "--nofile=64")) {
      child.succeed();
      assertThat(child.err()).contains("WARNING: cannot connect", "EMFILE").doesNotContain("Error");
    }
  }

  @Test
  void aListenerThatCanGetNoDescriptorDoesNotSpin() throws Exception {
    String rules = rule("accept4", Errno.EMFILE, -1);
    try (Child child = Probes.injected(rules, Child.javaCommand(SCENARIOS, "starved"))) {
      // Each try, 50 ms after the last, takes two turns.
      assertThat(Long.parseLong(child.succeed())).as("turns in 300 ms").isBetween(1L, 20L);
    }
  }

  @Test
  void noErrorOfAcceptEndsTheServer() throws Exception {
    StringBuilder rules = new StringBuilder();
    for (String name :
        "ECONNABORTED EPERM ENETDOWN EPROTO ENOPROTOOPT EHOSTDOWN ENONET EHOSTUNREACH EOPNOTSUPP ENETUNREACH EINTR EAGAIN ENOBUFS ENOMEM ENFILE"
            .split(" ")) {
      rules.append(rule("accept4", Errno.valueOf(name), 1));
    }
    try (Child server = echo(rules.toString())) {
      Probes.assertEchoes(server.address());
      assertThat(server.err())
          .as("only the first shortage is reported")
          .containsOnlyOnce("accept4")
          .contains("ENOBUFS");
    }
  }

  @Test
  void aPassingErrorOfRecvOrSendLosesNothing() throws Exception {
    StringBuilder rules = new StringBuilder();
    for (Errno errno : List.of(Errno.EINTR, Errno.EAGAIN, Errno.ENOBUFS, Errno.ENOMEM)) {
      rules.append(rule("recv", errno, 2)).append(rule("send", errno, 2));
    }
    try (Child server = echo(rules.toString())) {
      Probes.assertEchoes(server.address());
      assertThat(server.err()).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({"EINTR,-1", "ENOSYS,-1", "ENOSYS,0", "EPERM,0"})
  void timersAreNotEarlyAndDoNotSpinWhenWaitsAreInterruptedOrRefused(Errno errno, int interruptions)
      throws Exception {
    String rules =
        rule("epoll_pwait2", errno, -1) + rule("epoll_pwait", Errno.EINTR, interruptions);
    try (Child child = Probes.injected(rules, Child.javaCommand(SCENARIOS, "timers"))) {
      assertThat(child.succeed()).isEqualTo("slept\nslept\n");
    }
  }

  @Test
  void aHangUpThatShowsOnlyAsInputStillClosesTheConnection() throws Exception {
    try (Child server = echo("hangup:0:-1")) {
      Address address = server.address();
      File descriptors = new File("/proc/" + server.process().pid() + "/fd");
      Callable<Long> sockets =
          () -> Stream.of(descriptors.listFiles()).filter(HostileHostTest::isSocket).count();
      long before = sockets.call();
      for (boolean reset : new boolean[] {false, true}) {
        try (Socket client = Rig.connect(address)) {
          Probes.assertEchoes(client);
          assertThat(sockets.call()).isGreaterThan(before);
          client.setSoLinger(reset, 0);
        }
        Await.until("the server closes its end", () -> sockets.call() == before);
      }
    }
  }

  private static boolean isSocket(File link) {
    try {
      return Files.readSymbolicLink(link.toPath()).toString().startsWith("socket:");
    } catch (IOException e) {
      return false;
    }
  }

  @Test
  void whereSendfileIsRefusedTheFileIsCopied() throws Exception {
    String text = "0123456".repeat(500_000);
    Path file = Files.writeString(folder.resolve("file"), text);
    try (Child child =
        Probes.injected(
            rule("sendfile", Errno.EINVAL, -1),
            Child.javaCommand(SCENARIOS, "file", file.toString()))) {
      assertThat(child.succeed().equals(text.substring(3))).isTrue();
    }
  }

  @Test
  void withoutIpv6InTheKernelIpv4WorksAndIpv6FailsLoudly() throws Exception {
    String rules = rule("socket6", Errno.EAFNOSUPPORT, -1);
    try (Child v4 = echo(rules);
        Child v6 = Probes.injected(rules, Child.javaCommand(ECHO, "[::1]:0"))) {
      Probes.assertEchoes(v4.address());
      assertThat(v6.exitCode()).isOne();
      assertThat(v6.err()).contains("cannot listen on [::1]:0", "is IPv6 turned off?");
    }
  }

  @Test
  void withIpv6DisabledOnTheInterfaceAnIpv6BindFailsLoudly() throws Exception {
    String setUp =
        "echo 1 >/proc/sys/net/ipv6/conf/lo/disable_ipv6; " + Child.find("ip") + " link set lo up";
    try (Child child = Probes.unshared("-rn", setUp, Child.javaCommand(ECHO, "[::1]:0"))) {
      assertThat(child.exitCode()).isOne();
      assertThat(child.err()).contains("cannot listen on [::1]:0", "EADDRNOTAVAIL");
    }
  }

  @Test
  void theJdksPreferenceForIpv4DoesNotMoveAnIpv6Bind() throws Exception {
    try (Child server = Child.java("-Djava.net.preferIPv4Stack=true", ECHO, "[::1]:0")) {
      assertThat(server.address().host()).isEqualTo("::1");
      Probes.assertEchoes(server.address());
    }
  }

  @Test
  void theWildcardTakesBothFamiliesAndPeersKeepOnlyRealScopes() throws Exception {
    String ip = Child.find("ip");
    String setUp =
        "echo 1 >/proc/sys/net/ipv6/bindv6only; "
            + ip
            + " link set lo up; "
            + ip
            + " address add fe80::1/64 dev lo nodad";
    try (Child child = Probes.unshared("-rn", setUp, Child.javaCommand(SCENARIOS, "families"))) {
      assertThat(child.succeed()).isEqualTo("127.0.0.1\n::1\nfe80::1%1\n");
    }
  }

  @Test
  void eachAddressOfANameIsTriedInTurn() throws Exception {
    Path hosts =
        Files.writeString(
            folder.resolve("hosts"),
            "127.0.0.2 several refusing\n127.0.0.3 several\n127.0.0.4 several\n");
    try (Child child = Child.java("-Djdk.net.hosts.file=" + hosts, SCENARIOS, "names")) {
      List<String> lines = child.succeed().lines().toList();
      assertThat(lines.get(0)).isEqualTo("127.0.0.4 127.0.0.4");
      assertThat(lines.get(1))
          .startsWith("cannot connect to refusing:")
          .contains("127.0.0.2", "ECONNREFUSED");
      assertThat(lines.get(2)).contains("cannot look up unknown");
    }
  }

  @Test
  void blockedLookUpsHoldNeitherTheLoopNorTheWorkers() throws Exception {
    String hosts = folder.resolve("hosts").toString();
    try (Child mkfifo = Child.program("mkfifo", hosts)) {
      mkfifo.succeed();
    }
    try (Child child = Child.java("-Djdk.net.hosts.file=" + hosts, SCENARIOS, "slow-names")) {
      assertThat(child.succeed()).startsWith("quick\n").contains("looking up the name timed out");
    }
  }
}
