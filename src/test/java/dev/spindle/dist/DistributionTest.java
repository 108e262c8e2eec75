package dev.spindle.dist;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.File;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Clones this working tree twice, runs {@code make dist} in each, and uses the jars. */
@Tag("slow")
@Timeout(value = Checkout.BUILD_MINUTES, unit = TimeUnit.MINUTES)
class DistributionTest {
  private static final String ECHO = "dev.spindle.tools.examples.EchoServer";
  private static final Path LINKING = Path.of("docs/linking.md");
  private static final Path CACHE =
      Path.of(
          System.getenv().getOrDefault("XDG_CACHE_HOME", System.getenv("HOME") + "/.cache"),
          "spindle");
  private static final List<String> JARS =
      List.of("spindle.jar", "spindle-tools.jar", "spindle-sources.jar", "spindle-javadoc.jar");

  @TempDir static Path scratch;
  private static Path repository;
  private static Checkout dist;
  private static final List<Path> LINKS = new ArrayList<>();

  @BeforeAll
  @Timeout(value = Checkout.BUILD_MINUTES, unit = TimeUnit.MINUTES)
  static void build() throws Exception {
    Child.find("x86_64-linux-gnu-gcc");
    Child.find("aarch64-linux-gnu-gcc");
    repository = scratch.resolve("repository");
    Path downloads = Path.of(System.getProperty("localRepository"));
    linkAllBut("dev", downloads, repository);
    linkAllBut("spindle", downloads.resolve("dev"), repository.resolve("dev"));

    Checkout here = new Checkout(Path.of("").toAbsolutePath(), repository);
    String origin = "--git-dir=" + scratch.resolve("origin.git");
    here.run("git", origin, "init", "--bare");
    here.run("git", origin, "--work-tree=.", "add", "--all");
    String[] commit = {
      origin,
      "--work-tree=.",
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@localhost",
      "commit",
      "--no-gpg-sign",
      "--no-verify",
      "--message=Working tree"
    };
    here.run("git", commit);
    dist = cloneAndDist("first");
  }

  /** Shares the downloads of the user's Maven repository, but not its place for Spindle. */
  private static void linkAllBut(String name, Path from, Path to) throws IOException {
    Files.createDirectory(to);
    if (Files.notExists(from)) return;
    for (String each : from.toFile().list()) {
      if (each.equals(name)) continue;
      LINKS.add(Files.createSymbolicLink(to.resolve(each), from.resolve(each)));
    }
  }

  /** JUnit would warn about each link that leads out of its folder. */
  @AfterAll
  static void unlink() throws IOException {
    for (Path link : LINKS) Files.delete(link);
  }

  private static Checkout cloneAndDist(String name) throws Exception {
    new Checkout(scratch, repository)
        .run("git", "clone", "file://" + scratch + "/origin.git", name);
    Checkout clone = new Checkout(scratch.resolve(name), repository);
    clone.run("make", "dist");
    return clone;
  }

  private static List<String> entries(Path jar) throws IOException {
    try (JarFile file = new JarFile(jar.toFile())) {
      return file.stream().filter(entry -> !entry.isDirectory()).map(JarEntry::getName).toList();
    }
  }

  private static Path library(String arch) throws IOException {
    Path copy = scratch.resolve("libspindle-" + arch + ".so");
    try (JarFile jar = new JarFile(dist.built("spindle.jar").toFile())) {
      JarEntry entry = jar.getJarEntry("dev/spindle/sys/shim/native/" + arch + "/libspindle.so");
      return Files.write(copy, jar.getInputStream(entry).readAllBytes());
    }
  }

  private static Path fetched(String name) {
    Child.require(Files.exists(CACHE.resolve(name)), name + " is missing: run .ci/other-systems");
    return CACHE.resolve(name);
  }

  /** Starts a JVM, given the command that leads up to its options. */
  private static Child java(List<String> jvm, List<Path> classPath, String... args)
      throws IOException {
    List<String> command = new ArrayList<>(jvm);
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp"));
    command.add(String.join(File.pathSeparator, classPath.stream().map(Path::toString).toList()));
    command.addAll(List.of(args));
    return new Child(Map.of(), command);
  }

  private static List<Path> tools() {
    return List.of(dist.built("spindle-tools.jar"), Path.of("target/test-classes"));
  }

  private static List<String> emulated(String program) {
    String root = fetched("arm64-jre25").toString();
    return List.of(Child.find("qemu-aarch64-static"), "-L", root, root + program);
  }

  private static Child onArm(String... args) throws IOException {
    return java(emulated("/usr/lib/jvm/java-25-openjdk-arm64/bin/java"), tools(), args);
  }

  @Test
  void theSourcesAndJavadocJarsCoverTheLibrary() throws IOException {
    assertThat(entries(dist.built("spindle-sources.jar")))
        .contains("module-info.java", "dev/spindle/loop/Loop.java");
    assertThat(entries(dist.built("spindle-javadoc.jar")))
        .contains("index.html", "dev.spindle/dev/spindle/loop/Loop.html");
  }

  @ParameterizedTest
  @ValueSource(strings = {"amd64", "aarch64"})
  void eachLibraryNeedsOnlyAnOldGlibc(String arch) throws Exception {
    Symbols.of(library(arch)).assertPortable();
  }

  @Test
  void onAarch64ABatchKeepsAllSixtyFourBitsOfEachToken() throws Exception {
    String[] tokens = {"ffffffffffffffff", "8000000000000000", "123456789abcdef", "1"};
    Stream<String> args =
        Stream.concat(Stream.of(Programs.Batch.class.getName()), Stream.of(tokens));
    try (Child batch = onArm(args.toArray(String[]::new))) {
      assertThat(batch.succeed().lines()).containsExactlyInAnyOrder(tokens);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {ECHO + " 0", "dev.spindle.tools.Main model poll --listen 0"})
  void onAarch64ClientsThatAreReadyAtOnceEachGetTheirOwnBytes(String command) throws Exception {
    List<Socket> clients = new ArrayList<>();
    try (Child server = onArm(command.split(" "))) {
      for (int i = 0; i < 8; i++) {
        clients.add(Rig.connect(server.address()));
        Probes.assertEchoes(clients.get(i));
      }
      // A stopped server finds every client ready in its next wait.
      server.signal("STOP");
      String status = "/proc/" + server.process().pid() + "/status";
      Await.until("the server has stopped", () -> Probes.field(status, "State").equals("T"));
      for (Socket client : clients) {
        client.getOutputStream().write(client.toString().getBytes(UTF_8));
        client.shutdownOutput();
      }
      server.signal("CONT");
      for (Socket client : clients) {
        assertThat(client.getInputStream()).hasContent(client.toString());
      }
    } finally {
      for (Socket client : clients) client.close();
    }
  }

  @ParameterizedTest
  @CsvSource({"amd64,x86_64", "aarch64,aarch64"})
  void theLibraryLoadsAndEchoesUnderMusl(String arch, String machine) throws Exception {
    String loader = "/lib/ld-musl-" + machine + ".so.1";
    boolean foreign = arch.equals("aarch64");
    Child.require(foreign || new File(loader).exists(), "musl is not installed");
    String host = scratch.resolve("host-" + arch).toString();
    String jni = "-I" + System.getProperty("java.home") + "/include";
    String[] compile = {"-D_GNU_SOURCE", jni, jni + "/linux", "-o", host, "native/test/host.c"};
    dist.run(machine + "-linux-gnu-gcc", compile);
    // musl's loader is its libc too, and answers for libc.so.6.
    List<String> command = new ArrayList<>(foreign ? emulated(loader) : List.of(loader));
    command.addAll(List.of(host, library(arch).toString()));
    try (Child child = new Child(Map.of(), command)) {
      assertThat(child.succeed()).startsWith("echoed on ").contains("musl");
    }
  }

  @Test
  void aJvmOnGlibc217Echoes() throws Exception {
    Path libraries = fetched("glibc2.17").resolve("x86_64-conda-linux-gnu/sysroot/lib64");
    List<String> jvm =
        List.of(libraries + "/ld-2.17.so", "--library-path", libraries.toString(), Child.JAVA);
    try (Child trial = java(jvm, tools(), "-version")) {
      Child.require(trial.exitCode() == 0, "this JDK does not start on glibc 2.17; Temurin does");
    }
    try (Child server = java(jvm, tools(), "dev.spindle.tools.Main", "echo", "--listen", "0")) {
      Probes.assertEchoes(server.address());
      assertThat(Files.readString(Path.of("/proc/" + server.process().pid() + "/maps")))
          .contains("/libc-2.17.so");
      server.signal("TERM");
      server.succeed();
    }
  }

  /** One test, because each step uses the build before it. */
  @Test
  void aCloneInAFolderWithASpaceGivesTheSameBytesAndRunsAndInstalls() throws Exception {
    Checkout second = cloneAndDist("the second clone");
    for (String jar : JARS) assertThat(second.built(jar)).hasSameBinaryContentAs(dist.built(jar));

    second.run("make", "install");
    assertThat(entries(second.built("spindle-tools.jar")))
        .as("a plain build keeps no library of the dist build")
        .filteredOn(name -> name.endsWith(".so"))
        .hasSize(2)
        .allMatch(name -> name.contains("/" + System.getProperty("os.arch") + "/"));
    try (Child server = second.start("make", "run", "--old-file=build", "ARGS=--listen 0")) {
      Probes.assertEchoes(server.address());
    }
    assertThatAnotherProjectServes();
  }

  private static String block(Path page, String language, String start) throws IOException {
    String regex = "(?s)```" + language + "\n(" + start + ".*?)```";
    Matcher block = Pattern.compile(regex).matcher(Files.readString(page));
    assertThat(block.find()).as("%s has a block that starts with %s", page, start).isTrue();
    return block.group(1);
  }

  /** Builds the README's server with the manual's Maven lines. */
  private static Checkout buildAnotherProject() throws Exception {
    Path sources = Files.createDirectories(scratch.resolve("app/src/main/java"));
    Files.writeString(sources.resolve("EchoServer.java"), block(Path.of("README.md"), "java", ""));
    Checkout app = new Checkout(scratch.resolve("app"), repository);
    Files.writeString(
        app.folder().resolve("pom.xml"),
        Files.readString(Path.of("src/test/resources/app-pom.xml"))
            .replace("<!-- dependency -->", block(LINKING, "xml", "<dependency>"))
            .replace("<!-- plugin -->", block(LINKING, "xml", "<plugin>")));
    app.run("mvn", "-B", "-q", "package");
    return app;
  }

  private static void assertThatAnotherProjectServes() throws Exception {
    Checkout app = buildAnotherProject();
    Path installed;
    try (Stream<Path> files = Files.walk(repository.resolve("dev/spindle"))) {
      installed = files.filter(file -> file.toString().endsWith(".jar")).findAny().orElseThrow();
    }
    Path shaded = app.built("app.jar");
    assertThat(entries(shaded))
        .as("all of Spindle is relocated, and it brings no other dependency")
        .allMatch(name -> name.matches("EchoServer.class|META-INF/.*|com/example/spindle/.*"))
        .anyMatch(name -> name.matches("com/example/.*/libspindle.so"));
    List<String> jvm = List.of(Child.JAVA, "-Xcheck:jni");
    for (var jars : List.of(List.of(app.built("original-app.jar"), installed), List.of(shaded))) {
      try (Child server = java(jvm, jars, "EchoServer", "0")) {
        Probes.assertEchoes(server.address());
        assertThat(server.err()).isEmpty();
      }
    }
    List<Path> both = Stream.concat(tools().stream(), Stream.of(shaded)).toList();
    try (Child servers = java(jvm, both, Programs.Together.class.getName(), ECHO, "EchoServer")) {
      Matcher ready = servers.awaitOutput("listening on (.+)\nlistening on (.+)\n");
      Probes.assertEchoes(Address.parse(ready.group(1)));
      Probes.assertEchoes(Address.parse(ready.group(2)));
      assertThat(servers.err()).isEmpty();
    }
  }
}
