package dev.spindle.support;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** An empty PostgreSQL server on loopback, from Debian's package. Closing it removes its files. */
public final class Postgres implements AutoCloseable {
  private final Path folder;
  private final int port;

  public Postgres() throws Exception {
    Child.find("pg_ctlcluster");
    folder = Path.of(run("mktemp", "-d").strip());
    try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = probe.getLocalPort();
    }
    run(program("initdb"), "--no-sync", "--auth=trust", "--username=test", folder.toString());
    String options = "-h 127.0.0.1 -k '' -p " + port;
    run(program("pg_ctl"), "start", "-D", folder.toString(), "-l", folder + "/log", "-o", options);
  }

  public Connection connect() throws SQLException {
    return DriverManager.getConnection(
        "jdbc:postgresql://localhost:" + port + "/postgres?user=test");
  }

  private static String program(String name) throws IOException {
    try (var versions = Files.list(Path.of("/usr/lib/postgresql"))) {
      return versions
          .map(v -> v.resolve("bin/" + name))
          .filter(Files::exists)
          .findAny()
          .orElseThrow()
          .toString();
    }
  }

  /** PostgreSQL refuses to run as root. */
  private static String run(String... words) throws Exception {
    List<String> command = new ArrayList<>(List.of("env", "--chdir=/"));
    if (System.getProperty("user.name").equals("root")) {
      command.addAll(List.of(Child.find("runuser"), "-u", "postgres", "--"));
    }
    command.addAll(List.of(words));
    try (Child child = new Child(Map.of(), command)) {
      return child.succeed();
    }
  }

  @Override
  public void close() throws Exception {
    run(program("pg_ctl"), "stop", "-m", "immediate", "-D", folder.toString());
    run("rm", "-r", folder.toString());
  }
}
