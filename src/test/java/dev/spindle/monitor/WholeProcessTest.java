package dev.spindle.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.loop.Loop;
import dev.spindle.loop.LoopGroup;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.SysException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What only a JVM of its own can show: defaults, start-up, signals and the watchdog's life. */
class WholeProcessTest {
  private static final String ECHO = "dev.spindle.tools.examples.EchoServer";
  private static final String SCENARIOS = Scenarios.class.getName();

  /** Runs in the child. */
  public static final class Scenarios {
    public static void main(String[] args) throws Exception {
      switch (args[0]) {
        case "block" -> block();
        case "cold" -> cold();
        case "life" -> life();
        default -> shortage();
      }
    }

    private static void block() throws Exception {
      try (Loop loop = Loop.open()) {
        Monitor monitor = Monitor.of(loop);
        loop.offload(
            () -> null,
            (none, failure) -> {
              System.out.println("blocking");
              new Scanner(System.in).hasNext();
              loop.stop();
            });
        loop.run();
        System.out.println("stalls " + monitor.counters().stalls());
      }
    }

    private static void cold() throws Exception {
      try (Loop loop = Loop.open()) {
        loop.execute(() -> descend(75));
        loop.step();
        System.out.print(Monitor.of(loop).counters().stalls());
      }
    }

    private static void descend(int depth) {
      LockSupport.parkNanos(20_000_000);
      if (depth > 0) descend(depth - 1);
    }

    private static List<Thread> watchdogs() {
      return Thread.getAllStackTraces().keySet().stream()
          .filter(thread -> thread.getName().equals("spindle-watchdog"))
          .toList();
    }

    private static void life() throws Exception {
      for (int round = 0; round < 2; round++) {
        try (LoopGroup group = LoopGroup.start(3)) {
          group.loops().get(0).execute(() -> {});
          System.out.println(watchdogs().size() + " " + watchdogs().get(0).isDaemon());
          Await.until(
              "it sleeps with no timeout",
              () -> watchdogs().get(0).getState() == Thread.State.WAITING);
        }
        Await.until("it has gone", () -> watchdogs().isEmpty());
      }
    }

    private static void shortage() throws Exception {
      try (Loop loop = Loop.open()) {
        loop.onError((problem, cause) -> {});
        Monitor monitor = Monitor.of(loop);
        Net.connect(loop, Net.listen(loop, Address.loopback(0), Connection::close).address());
        Await.stepUntil(loop, "all is loaded", () -> monitor.counters().opened() == 2);
        Socket client = Rig.connect(Net.listen(loop, Address.loopback(0), c -> {}).address());
        ArrayDeque<Integer> held = new ArrayDeque<>();
        try {
          while (held.size() < 1000) held.add(Descriptors.eventfd());
        } catch (SysException full) {
          loop.step(Duration.ofSeconds(1));
        }
        held.forEach(Descriptors::close);
        client.close();
        System.out.print(monitor.counters().acceptPauses());
      }
    }
  }

  @Test
  void byDefaultAStallIsLoggedEvenOnJavaBaseAlone() throws Exception {
    try (Child child = Child.java("--limit-modules", "java.base", SCENARIOS, "block")) {
      Await.until("it is logged", () -> child.err().contains("Scanner.hasNext"));
      assertThat(child.err())
          .containsPattern(
              "WARNING: the loop of thread 'main' has been blocked for \\d{4,} ms by a callback");
      assertThat(child.input(new byte[0]).succeed()).endsWith("stalls 1\n");
    }
  }

  @Test
  void slowProgressJustAfterStartUpIsNoStall() throws Exception {
    try (Child child = Child.java(SCENARIOS, "cold")) {
      assertThat(child.succeed()).isEqualTo("0");
    }
  }

  @Test
  @Tag("slow")
  void timeSpentStoppedIsNoStall() throws Exception {
    long thresholdMillis = 4000;
    try (Child child = Child.java("-Dspindle.stallMillis=" + thresholdMillis, SCENARIOS, "block")) {
      child.awaitOutput("blocking");
      Thread.sleep(300); // So that the watchdog has seen this callback.
      child.signal("STOP");
      Thread.sleep(thresholdMillis + 100);
      child.signal("CONT");
      Thread.sleep(300); // So that it looks again.
      assertThat(child.input(new byte[0]).succeed()).endsWith("stalls 0\n");
    }
  }

  @Test
  void oneDaemonServesAllLoopsSleepsWhileTheyDoAndEndsWithThem() throws Exception {
    try (Child child = Child.java(SCENARIOS, "life")) {
      assertThat(child.succeed()).isEqualTo("1 true\n1 true\n");
    }
  }

  @Test
  void aShortageOfDescriptorsCountsAsAnAcceptPause() throws Exception {
    try (Child child =
        Probes.under(Child.javaCommand(SCENARIOS, "shortage"), "prlimit", "--nofile=128")) {
      assertThat(child.succeed()).isEqualTo("1");
    }
  }

  @Test
  void theFirstEchoLoadsNoJmxJfrOrLogging(@TempDir Path folder) throws Exception {
    Path log = folder.resolve("classes");
    try (Child server = Child.java("-Xlog:class+load:file=" + log, ECHO, "0");
        Socket client = Rig.connect(server.address())) {
      Probes.assertEchoes(client);
      assertThat(Files.readAllLines(log))
          .anyMatch(line -> line.contains("Watchdog"))
          .noneMatch(line ->
              line.matches(
                  ".*\\] \\S*(\\.management\\.|\\.jfr\\.|\\.logging\\.|\\.logger\\.|spindle\\.monitor|sys\\.Trace).*"));
    }
  }

  @Test
  void theTraceNamesCallsFlagsAndErrors() throws Exception {
    try (Child server = Child.java("-Dspindle.trace=true", ECHO, "0")) {
      try (Socket client = Rig.connect(server.address())) {
        Probes.assertEchoes(client);
        client.setSoLinger(true, 0);
      }
      Await.until("it closes", () -> server.err().contains("EPOLL_CTL_DEL"));
      assertThat(server.err())
          .containsSubsequence(
              "SOCK_STREAM|SOCK_NONBLOCK|SOCK_CLOEXEC",
              "EPOLL_CTL_ADD",
              "{EPOLLIN|EPOLLEXCLUSIVE, ",
              "accept4(",
              ") = EAGAIN (would have to wait)",
              "recv(",
              "send(",
              "EPOLLERR",
              ") = ECONNRESET");
      assertThat(server.err().lines()).allMatch(line -> line.startsWith("spindle "));
    }
  }
}
