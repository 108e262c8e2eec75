package dev.spindle.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Servers that stay running, and warm, from one workload to the next. Closing it ends them. */
final class Pool implements AutoCloseable {
  /** A running server, and how much it has been warmed. */
  static final class Member {
    private final Scope scope;
    final Scope.Running running;
    int warmSlices;

    private Member(Scope scope, Scope.Running running) {
      this.scope = scope;
      this.running = running;
    }
  }

  /** Work that would disturb later timing. */
  interface Probe {
    void run() throws InterruptedException;
  }

  private final Map<Server, Member> members = new HashMap<>();
  private final List<Probe> probes = new ArrayList<>();

  /** Starts the server, unless it is running. */
  Member get(Server server) throws IOException, InterruptedException {
    Member member = members.get(server);
    if (member != null) return member;
    Scope scope = new Scope();
    try {
      member = new Member(scope, scope.start(server));
    } finally {
      if (member == null) scope.close();
    }
    members.put(server, member);
    return member;
  }

  boolean holdsAny(List<Server> servers) {
    return servers.stream().anyMatch(members::containsKey);
  }

  /** Ends a server that has failed, so that the next workload has a new one. */
  void drop(Server server) {
    Member member = members.remove(server);
    if (member != null) member.scope.close();
  }

  void afterTiming(Probe probe) {
    probes.add(probe);
  }

  /** Runs the probes and ends the servers. The pool can then be used again. */
  void drain() throws InterruptedException {
    for (Probe probe : probes) probe.run();
    close();
  }

  @Override
  public void close() {
    probes.clear();
    List.copyOf(members.keySet()).forEach(this::drop);
  }
}
