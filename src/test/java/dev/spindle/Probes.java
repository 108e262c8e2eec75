package dev.spindle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.File;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Looks at a process from outside, and starts children whose system calls fail. */
public final class Probes {
  public static final String INJECTOR = new File("target/libinject.so").getAbsolutePath();

  private Probes() {}

  /**
   * Returns this process's sockets, pipes, epolls and eventfds, and its files in some folders. The
   * JVM opens other files at will.
   */
  public static Map<Integer, String> descriptors(Path... folders) throws IOException {
    Map<Integer, String> open = new TreeMap<>();
    for (String name : new File("/proc/self/fd").list()) {
      try {
        Path target = Files.readSymbolicLink(Path.of("/proc/self/fd", name));
        if (!target.isAbsolute() || Stream.of(folders).anyMatch(target::startsWith)) {
          open.put(Integer.valueOf(name), target.toString());
        }
      } catch (java.nio.file.NoSuchFileException _) {
        // It was the listing's own.
      }
    }
    return open;
  }

  /** Returns the first word after "NAME:" in a file under /proc. */
  public static String field(String file, String name) throws IOException {
    Matcher line =
        Pattern.compile("(?m)^" + name + ":\\s*(\\S+)").matcher(Files.readString(Path.of(file)));
    if (!line.find()) throw new AssertionError(file + " has no " + name);
    return line.group(1);
  }

  public static long residentBytes(long pid) throws IOException {
    return Long.parseLong(field("/proc/" + pid + "/status", "RssAnon")) * 1024;
  }

  /** Starts a command under the rules of native/test/inject.c. */
  public static Child injected(String rules, List<String> command) throws IOException {
    // It goes before a sanitizer's library, since it must see who is calling.
    String libraries = INJECTOR + ":" + System.getenv().getOrDefault("LD_PRELOAD", "");
    return new Child(Map.of("LD_PRELOAD", libraries, "SPINDLE_INJECT", rules), command);
  }

  /** Starts a command through another program, such as strace. */
  public static Child under(List<String> command, String program, String... args)
      throws IOException {
    return Child.program(
        program, Stream.concat(Stream.of(args), command.stream()).toArray(String[]::new));
  }

  /** Starts a command in new namespaces, once a script has set them up. */
  public static Child unshared(String flags, String setUp, List<String> command) throws Exception {
    try (Child trial = Child.program("unshare", flags, "sh", "-ec", setUp)) {
      Child.require(trial.exitCode() == 0, "unshare " + flags + " is refused: " + trial.err());
    }
    return under(command, "unshare", flags, "sh", "-ec", setUp + "; exec \"$@\"", "sh");
  }

  /** Sends text to an echo and checks what comes back. */
  public static void assertEchoes(Socket socket) throws IOException {
    socket.getOutputStream().write("ping".getBytes(UTF_8));
    assertThat(new String(socket.getInputStream().readNBytes(4), UTF_8)).isEqualTo("ping");
  }

  public static void assertEchoes(Address address) throws IOException {
    try (Socket socket = Rig.connect(address)) {
      assertEchoes(socket);
    }
  }
}
