package dev.spindle.bench;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** What /proc says of a process. */
final class Proc {
  /** USER_HZ is 100 on x86-64 and aarch64. */
  private static final long NANOS_PER_TICK = 10_000_000;

  private Proc() {}

  static String status(long pid, String field) throws IOException {
    return field(file(pid, "status"), field);
  }

  /** Counts pages one by one, where VmRSS is an estimate. */
  static long residentBytes(long pid) throws IOException {
    return bytes(file(pid, "smaps_rollup"), "Rss");
  }

  /** Reads a field that is given in kB. */
  static long bytes(Path file, String name) throws IOException {
    return 1024 * Long.parseLong(field(file, name).replace(" kB", ""));
  }

  static long descriptors(long pid) throws IOException {
    try (Stream<Path> open = Files.list(file(pid, "fd"))) {
      return open.count();
    }
  }

  /** Time in user mode. The kernel samples it, so it is good only over several seconds. */
  static long userNanos(long pid) throws IOException {
    String stat = Files.readString(file(pid, "stat"));
    String[] afterName = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
    return NANOS_PER_TICK * Long.parseLong(afterName[11]);
  }

  /** The exact time on a core of each thread whose name contains the text. */
  static Counters cpuNanos(long pid, String inName) throws IOException {
    Map<Long, Long> byThread = new HashMap<>();
    try (DirectoryStream<Path> threads = Files.newDirectoryStream(file(pid, "task"))) {
      for (Path thread : threads) {
        try {
          if (!Files.readString(thread.resolve("comm")).contains(inName)) continue;
          String nanos = Files.readString(thread.resolve("schedstat")).split(" ", -1)[0];
          byThread.put(Long.valueOf(thread.toFile().getName()), Long.valueOf(nanos));
        } catch (IOException e) {
          if (Files.exists(thread)) throw e;
        }
      }
    }
    return new Counters(byThread);
  }

  static String field(Path file, String name) throws IOException {
    return Files.readAllLines(file).stream()
        .filter(line -> line.startsWith(name + ":"))
        .map(line -> line.substring(name.length() + 1).strip())
        .findFirst()
        .orElseThrow(() -> new IOException(file + " has no " + name));
  }

  static Path file(long pid, String name) {
    return Path.of("/proc", Long.toString(pid), name);
  }
}
