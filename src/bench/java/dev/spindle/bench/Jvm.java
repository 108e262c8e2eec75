package dev.spindle.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Command lines for Java servers, which run on the harness's own JDK. */
final class Jvm {
  static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();
  static final String NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED";

  /** Netty at its best. */
  static final List<String> NETTY_FLAGS =
      List.of(
          NATIVE_ACCESS,
          "--sun-misc-unsafe-memory-access=allow",
          "-Dio.netty.leakDetection.level=disabled",
          "-Dio.netty.noUnsafe=false",
          "-Dio.netty.allocator.type=pooled",
          "-Dio.netty.allocator.directMemoryCacheAlignment=64");

  private Jvm() {}

  /** Gives every server the same collector, and an address at which {@link Jmx} can reach it. */
  static List<String> command(List<String> flags, String arguments) {
    List<String> command =
        new ArrayList<>(List.of(JAVA, "-XX:+UseSerialGC", "-Djava.rmi.server.hostname=127.0.0.1"));
    command.addAll(flags);
    command.addAll(Words.of(arguments));
    return command;
  }

  /** The peers' classes with only the jars that match, since others would slow a start. */
  static String classPath(String jarGlob) {
    List<String> entries = new ArrayList<>();
    try (DirectoryStream<Path> jars =
        Files.newDirectoryStream(Path.of("target/bench-lib"), jarGlob)) {
      jars.forEach(jar -> entries.add(jar.toString()));
    } catch (IOException e) {
      throw new UncheckedIOException("run `make bench` from the root of the repository", e);
    }
    entries.sort(null);
    entries.add(0, "target/bench-classes");
    return String.join(":", entries);
  }
}
