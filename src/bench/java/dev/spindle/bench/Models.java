package dev.spindle.bench;

import java.util.List;

/** The I/O models of the {@code model} command. */
final class Models {
  static final List<String> NAMES =
      Words.of(
          "blocking thread-per-connection fixed-pool cached-pool busy-poll select poll sigio aio"
              + " epoll virtual-threads fibers");

  private Models() {}

  static Server server(String name, String options) {
    String arguments = " model " + name + " --listen 127.0.0.1:0 " + options;
    return new Server(name, Jvm.command(List.of(), "-jar " + Servers.TOOLS + arguments));
  }
}
