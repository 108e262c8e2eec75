package dev.spindle.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spindle.sys.Address;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A process that a test starts. Its output goes to files, and closing it ends it and its children.
 */
public final class Child implements AutoCloseable {
  public static final String JAVA = System.getProperty("java.home") + "/bin/java";
  public static final String TOOLS_JAR = new File("target/spindle-tools.jar").getAbsolutePath();

  private final Path out = Files.createTempFile("spindle-child", ".out");
  private final Path err = Files.createTempFile("spindle-child", ".err");
  private final Process process;

  public Child(Map<String, String> environment, List<String> command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
    // A preloaded sanitizer is for the JVMs, and would report other programs' faults too.
    if (!command.contains(JAVA)) builder.environment().remove("LD_PRELOAD");
    builder.environment().putAll(environment);
    process = builder.start();
  }

  /** Starts an outside program. If it is missing the test fails in CI, and is skipped elsewhere. */
  public static Child program(String name, String... args) throws IOException {
    return new Child(Map.of(), join(List.of(find(name)), args));
  }

  /** Starts a command of the tools jar. */
  public static Child tool(String... args) throws IOException {
    return new Child(Map.of(), toolCommand(args));
  }

  public static List<String> toolCommand(String... args) {
    return join(List.of(JAVA, "-Xcheck:jni", "-jar", TOOLS_JAR), args);
  }

  /** Starts a class of the tools jar or of the tests. JVM options may come before its name. */
  public static Child java(String... args) throws IOException {
    return new Child(Map.of(), javaCommand(args));
  }

  public static List<String> javaCommand(String... args) {
    String classPath = TOOLS_JAR + ":" + new File("target/test-classes").getAbsolutePath();
    return join(
        List.of(JAVA, "-Xcheck:jni", "--enable-native-access=ALL-UNNAMED", "-cp", classPath), args);
  }

  /** Returns the path of an outside program, failing or skipping as {@link #program} does. */
  public static String find(String name) {
    for (String folder : (System.getenv("PATH") + ":/usr/sbin:/sbin").split(":")) {
      if (Files.isExecutable(Path.of(folder, name))) return Path.of(folder, name).toString();
    }
    require(false, name + " is not installed");
    throw new AssertionError("unreachable");
  }

  /**
   * Something that the machine must offer: without it a test fails in CI, and is skipped elsewhere.
   */
  public static void require(boolean present, String problem) {
    if (System.getenv("CI") != null) assertThat(present).as(problem).isTrue();
    assumeTrue(present, problem);
  }

  private static List<String> join(List<String> first, String... rest) {
    List<String> all = new ArrayList<>(first);
    all.addAll(Arrays.asList(rest));
    return all;
  }

  /** Waits for the line that a server prints when it is ready. */
  public Address address() throws Exception {
    return Address.parse(awaitOutput("listening on (.+)\n").group(1));
  }

  /** Waits until standard output holds a match. */
  public Matcher awaitOutput(String regex) throws Exception {
    Matcher matcher = Pattern.compile(regex).matcher("");
    Await.until(
        "the child prints " + regex,
        () -> {
          boolean alive = process.isAlive();
          if (matcher.reset(out()).find()) return true;
          assertThat(alive).as("the child is alive; it printed: %s%s", out(), err()).isTrue();
          return false;
        });
    return matcher;
  }

  /** Writes all of the child's standard input. */
  public Child input(byte[] bytes) throws IOException {
    try (OutputStream in = process.getOutputStream()) {
      in.write(bytes);
    }
    return this;
  }

  public int exitCode() throws Exception {
    boolean exited = process.waitFor(Await.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    assertThat(exited).as("the child has exited; it printed: %s", err()).isTrue();
    return process.exitValue();
  }

  /** Waits for a clean exit, and returns standard output. */
  public String succeed() throws Exception {
    assertThat(exitCode()).as("exit code; the child printed: %s%s", out(), err()).isZero();
    return out();
  }

  public void signal(String name) throws Exception {
    try (Child kill = program("sh", "-c", "kill -" + name + " " + process.pid())) {
      kill.succeed();
    }
  }

  public Process process() {
    return process;
  }

  public byte[] outBytes() throws IOException {
    return Files.readAllBytes(out);
  }

  public String out() throws IOException {
    return new String(outBytes(), UTF_8);
  }

  public String err() throws IOException {
    return new String(Files.readAllBytes(err), UTF_8);
  }

  @Override
  public void close() throws IOException {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroyForcibly().onExit().join();
    descendants.forEach(ProcessHandle::destroyForcibly);
    Files.delete(out);
    Files.delete(err);
  }
}
