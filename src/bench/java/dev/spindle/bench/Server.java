package dev.spindle.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * How to start a server, which prints {@code listening on 127.0.0.1:PORT} when it is ready.
 *
 * @param command may hold {@link #PORT} and {@link #BACKEND}
 * @param spins whether it takes its core even when idle, and so must be suspended between slices
 */
record Server(String name, List<String> command, boolean spins) {
  /** Stands for a free port, for a server that cannot choose and print its own. */
  static final String PORT = "{port}";

  /** Stands for the port of an echo server that is started for this one to relay to. */
  static final String BACKEND = "{backend}";

  /** Begins the name of a server from another build of Spindle. */
  static final String AGAINST = "against";

  Server(String name, List<String> command) {
    this(name, command, false);
  }

  Server spinning() {
    return new Server(name, command, true);
  }

  Server withJvmFlags(List<String> flags) {
    List<String> longer = new ArrayList<>(command);
    longer.addAll(1, flags);
    return new Server(name, longer, spins);
  }

  /** The same server, as a peer that runs from another build of the tools jar. */
  Server fromOtherBuild(Path jar) {
    return new Server(AGAINST + "-" + name, replace(Servers.TOOLS, jar.toString()), spins);
  }

  boolean isOtherBuild() {
    return name.startsWith(AGAINST);
  }

  boolean isOtherBuildOf(Server ours) {
    return name.equals(AGAINST + "-" + ours.name);
  }

  boolean isSpindle() {
    return name.startsWith("spindle");
  }

  boolean isJvm() {
    return command.getFirst().endsWith("/bin/java");
  }

  boolean needs(String placeholder) {
    return command.stream().anyMatch(word -> word.contains(placeholder));
  }

  Server fill(String placeholder, int port) {
    return new Server(name, replace(placeholder, Integer.toString(port)), spins);
  }

  private List<String> replace(String text, String by) {
    return command.stream().map(word -> word.replace(text, by)).toList();
  }
}
