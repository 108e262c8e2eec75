package dev.spindle.bench;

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

  boolean isSpindle() {
    return name.startsWith("spindle");
  }

  boolean isJvm() {
    return command.get(0).equals(Jvm.JAVA);
  }

  boolean needs(String placeholder) {
    return command.stream().anyMatch(word -> word.contains(placeholder));
  }

  Server fill(String placeholder, int port) {
    String value = Integer.toString(port);
    return new Server(
        name, command.stream().map(w -> w.replace(placeholder, value)).toList(), spins);
  }
}
