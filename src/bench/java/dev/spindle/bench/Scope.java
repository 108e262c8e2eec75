package dev.spindle.bench;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Starts processes, and ends them all when it closes, the last first. */
final class Scope implements AutoCloseable {
  /** A server that is ready. */
  record Running(Server server, Child process, int port) {}

  private static final String READY = "listening on 127.0.0.1:";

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
      return new Running(server, child, port);
    }
    Child child = spawn(server.name(), core, server.command());
    String line = child.readLine();
    while (!line.startsWith(READY)) line = child.readLine();
    return new Running(server, child, Integer.parseInt(line.substring(READY.length())));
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
