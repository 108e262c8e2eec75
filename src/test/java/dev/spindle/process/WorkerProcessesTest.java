package dev.spindle.process;

import static dev.spindle.process.Fixture.ask;
import static dev.spindle.process.Fixture.awaitError;
import static dev.spindle.process.Fixture.workersOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Memory;
import dev.spindle.sys.Message;
import dev.spindle.sys.Sockets;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkerProcessesTest {
  @TempDir Path folder;

  private Path script(String words) throws Exception {
    return Files.writeString(folder.resolve("script"), words);
  }

  private Child master(int processes, String words) throws Exception {
    return Child.java(ScriptedServer.class.getName(), "" + processes, script(words).toString());
  }

  private static long servedBy(Address address) throws Exception {
    return Long.parseLong(ask(address, "who").split(" ", -1)[0]);
  }

  @Test
  void aReloadUnderLoadReplacesEveryWorkerAndLosesNothing() throws Exception {
    try (Child master = Child.java("dev.spindle.tools.examples.WorkerServer", "0")) {
      Address address = master.address();
      List<ProcessHandle> old = workersOf(master);
      assertThat(old).hasSize(2);
      try (Traffic traffic = new Traffic(() -> ask(address, "who"))) {
        try (Socket held = Rig.connect(address)) {
          String holder = ask(held, "who");
          master.signal("HUP");
          Await.until(
              "two new workers run, and the old one with no client has gone",
              () ->
                  workersOf(master).stream().filter(each -> !old.contains(each)).count() == 2
                      && old.stream().anyMatch(Fixture::hasExited));
          assertThat(ask(held, "who")).isEqualTo(holder);
        }
        Await.until("the old workers exit", () -> old.stream().allMatch(Fixture::hasExited));
        traffic.awaitMore(50);
      }
      assertThat(workersOf(master)).hasSize(2).doesNotContainAnyElementsOf(old);
      master.signal("TERM");
      assertThat(master.succeed()).isEqualTo("listening on " + address + "\n");
      assertThat(master.err()).isEmpty();
    }
  }

  @Test
  void aReplacementThatFailsLeavesTheOldWorkerServing() throws Exception {
    try (Child master = master(1, "")) {
      Address address = master.address();
      long old = servedBy(address);
      script("broken");
      Fixture.kill("HUP", workersOf(master).get(0));
      master.signal("HUP");
      awaitError(master, "reload abandoned");
      assertThat(servedBy(address)).isEqualTo(old);
      script("");
      master.signal("HUP");
      Await.until("a mended program takes over", () -> servedBy(address) != old);
    }
  }

  @Test
  void aDeadWorkerIsRestartedWithBackOffWhileClientsWait() throws Exception {
    try (Child master = master(1, "")) {
      Address address = master.address();
      ProcessHandle first = workersOf(master).get(0);
      script("broken");
      first.destroyForcibly();
      awaitError(master, first.pid() + " exited with status 137; starting another in");
      try (Socket waiting = Rig.connect(address)) {
        awaitError(master, "before it was ready; starting another in 200 ms");
        script("");
        assertThat(ask(waiting, "who")).doesNotStartWith(first.pid() + " ");
      }
    }
  }

  @Test
  void aWorkerThatIsToldToStopIsReplacedWhileItDrains() throws Exception {
    try (Child master = master(1, "");
        Socket held = Rig.connect(master.address())) {
      ask(held, "who");
      ProcessHandle first = workersOf(master).get(0);
      first.destroy();
      awaitError(master, "was told to stop");
      Await.until("another serves", () -> servedBy(master.address()) != first.pid());
    }
  }

  @Test
  void workersThatCannotStartFailTheMasterAndSayWhyOnce() throws Exception {
    try (Child master = master(3, "broken")) {
      assertThat(master.exitCode()).isOne();
      assertThat(master.out()).isEmpty();
      assertThat(master.err())
          .containsOnlyOnce("the script is broken")
          .containsPattern("cannot start the workers: worker \\d+ exited with status 1");
    }
  }

  @Test
  void aWorkerThatIsNeverReadyIsKilled() throws Exception {
    try (Child master = master(1, "impatient hang")) {
      assertThat(master.exitCode()).isOne();
      assertThat(master.err()).contains("took too long to start");
    }
  }

  @Test
  void workersShareADatagramSocketAndExitWhenTheMasterIsKilled() throws Exception {
    try (Child master = master(2, "datagram")) {
      String shared = "sharing " + master.address() + "\n";
      assertThat(master.out()).startsWith(shared + shared + "listening on");
      killAndAwaitWorkers(master);
    }
  }

  @Test
  void udpEchoAnswersFromANewWorkerAfterAReload() throws Exception {
    try (Child master = Child.tool("udp-echo", "--listen", "0", "--processes", "1");
        DatagramSocket client = new DatagramSocket()) {
      client.connect(master.address().toInet());
      client.setSoTimeout((int) Await.PATIENCE.toMillis());
      ProcessHandle old = workersOf(master).get(0);
      master.signal("HUP");
      Await.until("the old worker exits", () -> echoes(client) && Fixture.hasExited(old));
      assertThat(echoes(client)).isTrue();
      master.signal("TERM");
      master.succeed();
    }
  }

  private static boolean echoes(DatagramSocket client) throws Exception {
    client.send(new DatagramPacket(new byte[] {42}, 1));
    byte[] reply = new byte[1];
    client.receive(new DatagramPacket(reply, 1));
    return reply[0] == 42;
  }

  @Test
  void aWorkerThatHangsStillExitsWhenTheMasterIsKilled() throws Exception {
    try (Child master = master(1, "graceless hang")) {
      master.awaitOutput("hanging");
      killAndAwaitWorkers(master);
      assertThat(master.err()).contains("past its grace period");
    }
  }

  private static void killAndAwaitWorkers(Child master) throws Exception {
    List<ProcessHandle> workers = workersOf(master);
    assertThat(workers).isNotEmpty();
    try {
      master.signal("KILL");
      Await.until("the workers exit", () -> workers.stream().allMatch(Fixture::hasExited));
    } finally {
      workers.forEach(ProcessHandle::destroyForcibly);
    }
  }

  @Test
  void onlyItsOwnWorkersGetTheSocketFromAMaster() throws Exception {
    try (Child master = master(1, "")) {
      Address address = master.address();
      String line =
          Files.readString(Path.of("/proc/" + workersOf(master).get(0).pid() + "/cmdline"));
      String name = line.replaceAll("(?s).*-Dspindle.master=([^\0]+).*", "$1");
      int fd = Sockets.socket(Address.Family.UNIX, Sockets.STREAM);
      List<Integer> received = new ArrayList<>();
      try {
        Sockets.connect(fd, Address.parse(name));
        assertThat(new Message().recv(fd, Memory.allocate(1), 0, 1, received::add)).isZero();
      } finally {
        Descriptors.close(fd);
      }
      assertThat(received).isEmpty();
      assertThat(servedBy(address)).isEqualTo(workersOf(master).get(0).pid());
    }
  }
}
