package dev.spindle.guards;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Child;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * {@code make mutate}: takes each guard out of a scratch copy of the build, and demands that its
 * test fail there. The name keeps it out of the ordinary suite.
 */
class Mutations {
  private static final String CLASS_PATH = System.getProperty("java.class.path");
  private static final Path HERE = Path.of("").toAbsolutePath();

  /** A test has hung once it has taken this, and three times as long as it does with its guard. */
  private static final long HANG_MILLIS = 8000;

  @TempDir Path scratch;

  @TestFactory
  @Timeout(1800)
  Stream<DynamicTest> eachTestFailsWithoutItsGuard() throws Exception {
    Pattern wanted = Pattern.compile(System.getenv().getOrDefault("GUARD", ""));
    List<Guard> guards =
        Guard.all().stream()
            .filter(guard -> wanted.matcher(guard + " " + guard.test() + " " + guard.file()).find())
            .toList();
    assertThat(guards).as("guards that match GUARD").isNotEmpty();
    // In the same kind of copy, so that a test which fails for any other reason counts for nothing.
    copyBuild();
    String timings;
    try (Child whole = trial(guards.stream().map(Guard::test).distinct().toList())) {
      whole.process().waitFor();
      timings = whole.succeed();
    }
    return DynamicTest.stream(guards.stream(), Guard::fault, guard -> takeOut(guard, timings));
  }

  private void takeOut(Guard guard, String timings) throws Exception {
    copyBuild();
    install(compile(guard));
    long usualMillis =
        Long.parseLong(timings.split("passed " + guard.test() + " ")[1].split("\n")[0]);
    try (Child trial = trial(List.of(guard.test()))) {
      trial.awaitOutput("started ");
      String verdict = "hung";
      if (trial.process().waitFor(HANG_MILLIS + 3 * usualMillis, TimeUnit.MILLISECONDS)) {
        assertThat(trial.exitCode())
            .as("%s must fail when this is so: %s", guard.test(), guard)
            .isNotIn(0, Trial.SKIPPED);
        verdict = trial.out().lines().reduce("", (earlier, later) -> later);
      }
      System.out.println(guard + "\n    " + verdict);
    }
  }

  private void shell(String script) throws Exception {
    try (Child shell = Child.program("sh", "-ec", script, "sh", scratch.toString())) {
      shell.succeed();
    }
  }

  private void copyBuild() throws Exception {
    shell(
        """
        rm -rf "$1"/*; mkdir "$1/target" "$1/changed"; cp -r native "$1"
        cp -r target/*classes target/*.jar target/*.so "$1/target"
        """);
  }

  /** Returns a folder that holds what differs from the real build. */
  private Path compile(Guard guard) throws Exception {
    Path changed = scratch.resolve("changed");
    Path source = scratch.resolve(guard.file());
    Files.createDirectories(source.getParent());
    Files.writeString(source, guard.sourceWithout());
    if (guard.file().startsWith("native")) {
      shell(
          """
          cd "$1"; out=changed/dev/spindle/sys/shim/native/%1$s; mkdir -p $out
          gcc -D_GNU_SOURCE -O1 -fPIC -shared -fvisibility=hidden "-I%2$s/include" \
            "-I%2$s/include/linux" native/*.c -o $out/libspindle.so
          """
              .formatted(System.getProperty("os.arch"), System.getProperty("java.home")));
    } else {
      String[] arguments = {"-proc:none", "-cp", CLASS_PATH, "-d", "" + changed, "" + source};
      int status =
          ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.out, arguments);
      assertThat(status).as("javac's status for: %s", guard).isZero();
    }
    return changed;
  }

  /** Tests use the classes, and the children that they start use the jars. */
  private void install(Path changed) throws Exception {
    Path target = scratch.resolve("target");
    try (Stream<Path> files = Files.walk(changed);
        FileSystem library = FileSystems.newFileSystem(target.resolve("spindle.jar"));
        FileSystem tools = FileSystems.newFileSystem(target.resolve("spindle-tools.jar"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        String name = changed.relativize(file).toString();
        for (Path root :
            List.of(target.resolve("classes"), library.getPath("/"), tools.getPath("/"))) {
          Files.copy(file, root.resolve(name), StandardCopyOption.REPLACE_EXISTING);
        }
      }
    }
  }

  private Child trial(List<String> tests) throws Exception {
    String classPath = CLASS_PATH.replace(HERE + "/target/", scratch + "/target/");
    List<String> command = new ArrayList<>(List.of("env", "-C", scratch.toString(), Child.JAVA));
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath));
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", Trial.class.getName()));
    command.addAll(tests);
    return new Child(Map.of(), command);
  }
}
