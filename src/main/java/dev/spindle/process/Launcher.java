package dev.spindle.process;

import dev.spindle.sys.Address;
import java.io.File;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts this JVM's command line again, as a worker. It belongs to the master's thread. */
final class Launcher {
  private final ProcessBuilder builder;

  Launcher(Address master) throws IOException {
    // ProcessHandle.Info gives no arguments for a long command line, and stops at an empty one.
    byte[] line = Files.readAllBytes(Path.of("/proc/self/cmdline"));
    String[] words =
        new String(line, Charset.forName(System.getProperty("native.encoding"))).split("\0", -1);
    List<String> command = new ArrayList<>();
    command.add(System.getProperty("java.home") + "/bin/java");
    command.add("-D" + MasterLink.PROPERTY + "=" + master);
    command.addAll(List.of(words).subList(1, words.length - 1));
    builder = new ProcessBuilder(command).inheritIO().redirectInput(new File("/dev/null"));
    builder.environment().keySet().removeAll(List.of("LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES"));
  }

  Process start() throws IOException {
    return builder.start();
  }
}
