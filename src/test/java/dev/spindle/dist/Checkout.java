package dev.spindle.dist;

import dev.spindle.support.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A project folder outside this one, whose Maven builds use a given local repository. */
record Checkout(Path folder, Path repository) {
  static final int BUILD_MINUTES = 10;

  /** Starts a program in the folder. */
  Child start(String program, String... args) throws IOException {
    List<String> prefix = List.of("env", "-C", folder.toString(), Child.find(program));
    return new Child(
        Map.of("MAVEN_OPTS", "-Dmaven.repo.local=" + repository),
        Stream.concat(prefix.stream(), Stream.of(args)).toList());
  }

  /** Runs a program in the folder, with more patience than {@link Child} has. */
  void run(String program, String... args) throws Exception {
    try (Child child = start(program, args)) {
      child.process().waitFor(BUILD_MINUTES, TimeUnit.MINUTES);
      child.succeed();
    }
  }

  Path built(String name) {
    return folder.resolve("target").resolve(name);
  }
}
