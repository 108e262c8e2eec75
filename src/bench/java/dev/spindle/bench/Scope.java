package dev.spindle.bench;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Starts processes, and ends them all when it closes, the last first. */
final class Scope implements AutoCloseable {
  /** A server that is ready. On a Unix socket, its port is the number in the socket's name. */
  record Running(Server server, Child process, int port, boolean unix) {}

  private static final Pattern READY =
      Pattern.compile("listening on (127\\.0\\.0\\.1:|unix:@spindle-bench-)(\\d+)");

  private final Deque<Child> children = new ArrayDeque<>();

  Child spawn(String name, Child.Core core, List<String> command) throws IOException {
    Child child = new Child(name, core, command);
    children.push(child);
    return child;
  }

  Running start(Server server) throws IOException, InterruptedException {
    if (!server.needs(Server.BACKEND)) return start(server, Child.Core.SERVER);
    Server backend = new Server(server.name() + "-backend", Servers.FLOOR.command());
    int port = start(backend, Child.Core.LOAD).port();
    return start(server.fill(Server.BACKEND, port), Child.Core.SERVER);
  }

  @Override
  public void close() {
    children.forEach(Child::close);
  }

  Running start(Server server, Child.Core core) throws IOException, InterruptedException {
    if (server.needs(Server.PORT)) {
      int port = freePort();
      Child child = spawn(server.name(), core, server.fill(Server.PORT, port).command());
      child.await(() -> accepts(port));
      return new Running(server, child, port, false);
    }
    Child child = spawn(server.name(), core, server.command());
    Matcher ready = READY.matcher(child.readLine());
    while (!ready.matches()) ready.reset(child.readLine());
    return new Running(
        server, child, Integer.parseInt(ready.group(2)), ready.group(1).startsWith("unix"));
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  private static boolean accepts(int port) throws IOException {
    try {
      new Socket(InetAddress.getLoopbackAddress(), port).close();
      return true;
    } catch (ConnectException e) {
      return false;
    }
  }
}
