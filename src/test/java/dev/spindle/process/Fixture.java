package dev.spindle.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What the tests of this package do to a server. */
final class Fixture {
  private Fixture() {}

  static String ask(Socket socket, String line) throws IOException {
    socket.getOutputStream().write((line + "\n").getBytes(UTF_8));
    String answer =
        new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
    if (answer == null) throw new IOException("the server closed without an answer");
    return answer;
  }

  static String ask(Address address, String line) throws IOException {
    try (Socket socket = Rig.connect(address)) {
      return ask(socket, line);
    }
  }

  static void awaitRefusal(Address address) throws Exception {
    Await.until(
        "connections are refused",
        () -> {
          try {
            Rig.connect(address).close();
            return false;
          } catch (SocketException e) {
            return String.valueOf(e.getMessage()).contains("refused");
          }
        });
  }

  static List<ProcessHandle> workersOf(Child master) {
    return master.process().children().toList();
  }

  static void awaitError(Child child, String text) throws Exception {
    Await.until("the child reports " + text, () -> child.err().contains(text));
  }

  /** An orphan stays a zombie where the first process reaps nobody. */
  static boolean hasExited(ProcessHandle process) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid() + "/status")).contains("State:\tZ");
    } catch (IOException e) {
      return true;
    }
  }

  static void kill(String signal, ProcessHandle process) throws Exception {
    try (Child kill = Child.program("sh", "-c", "kill -" + signal + " " + process.pid())) {
      kill.succeed();
    }
  }
}
