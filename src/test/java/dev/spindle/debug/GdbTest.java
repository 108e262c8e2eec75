package dev.spindle.debug;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spindle.Probes;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real gdb, in batch mode, on servers that these tests start. */
class GdbTest {
  private static final String WAIT_FRAME =
      "in shim_epoll_(wait|pwait2) \\(.*\\) at native/epoll\\.c:\\d+";
  // epoll_pwait on x86-64 and on aarch64, and epoll_pwait2 on both.
  private static final String EPOLL_WAIT = "(281|22|441) .*";
  private static final String RECV_SOURCE = "static jlong shim_recv(JNI_ARGS";
  private static final String SMALL_JVM =
      "-Xmx16m -Xss256k -XX:+UseSerialGC -XX:CompressedClassSpaceSize=16m"
          + " -XX:ReservedCodeCacheSize=16m -XX:MaxMetaspaceSize=32m -Xint";
  private static final boolean ROOT = System.getProperty("user.name").equals("root");

  @TempDir Path temporary;
  private Path folder;

  /** The script is a copy, so it cannot fall back on this checkout's target folder. */
  @BeforeEach
  void copyTheSourceToAFolderWithASpace() throws Exception {
    Child.find("gdb");
    folder = Files.createDirectory(temporary.resolve("a copy"));
    run("cp", "-r", "native", folder.toString());
  }

  @Test
  void attachingToTheToolsJarShowsSourceWatchesAndEvents() throws Exception {
    try (Child server = Child.tool("echo", "--listen", "0");
        Socket client = Rig.connect(server.address())) {
      Probes.assertEchoes(client);
      awaitWaiting(server, 2);
      assertThat(Files.readString(proc(server).resolve("maps")))
          .contains("libspindle.so (deleted)");
      try (Child gdb =
          gdb(
              attach(server),
              "thread apply all bt 4",
              "list shim_recv",
              "spindle loops",
              "spindle watches",
              "spindle watches 0",
              "break shim_recv",
              "echo armed\\n",
              "continue",
              "detach")) {
        gdb.awaitOutput("armed\n");
        Probes.assertEchoes(client);
        String ends = server.address() + " peer 127.0.0.1:" + client.getLocalPort();
        assertThat(gdb.succeed())
            .containsPattern(WAIT_FRAME)
            .contains(RECV_SOURCE)
            .containsPattern("\\d+ +\\d+ +spindle-loop-0 +\\S+ +0x\\w+\n")
            .containsPattern("IN\\|ERR\\|HUP\\|ET +0xf{16} +the loop's waker")
            .contains("tcp " + server.address() + " LISTEN")
            .containsPattern("IN\\|ERR\\|HUP +0x\\w{16} +tcp " + ends + " ESTABLISHED")
            .containsPattern("hit Breakpoint 1.* shim_recv \\(.*fd=\\d+.*\\) at native/socket.c:");
        assertThat(gdb.err()).contains("descriptor 0 is not an epoll instance");
      }
      Probes.assertEchoes(client);
      server.signal("TERM");
      client.close();
      server.succeed();
      assertThat(server.err()).isEmpty();
    }
  }

  @Test
  void anUnprivilegedGdbFindsAJarThatIsGoneAndLetsTheJvmHaveItsSignals() throws Exception {
    try (Child server = usersServer();
        Socket client = Rig.connect(server.address())) {
      Probes.assertEchoes(client);
      awaitWaiting(server, 1);
      Files.delete(folder.resolve("lib/spindle.jar"));
      List<String> command = new ArrayList<>();
      if (ROOT) {
        command.addAll(
            List.of(Child.find("setpriv"), "--bounding-set=-sys_admin,-checkpoint_restore"));
      }
      command.addAll(
          gdbCommand(
              attach(server),
              "thread apply all bt 4",
              "catch syscall epoll_pwait 441",
              "echo armed\\n",
              "continue",
              "continue",
              "spindle events",
              "delete",
              "break shim_send",
              "continue",
              "detach"));
      try (Child gdb = new Child(Map.of(), command)) {
        gdb.awaitOutput("armed\n(?s:.*)call to syscall");
        Probes.assertEchoes(client);
        assertThat(gdb.succeed())
            .contains("spindle.jar (deleted) (build id")
            .containsPattern(WAIT_FRAME)
            .containsPattern("Watch\n0 +IN +0x\\w{16} +fd \\d+, generation \\d+\n")
            .containsPattern("hit Breakpoint 2.* shim_send")
            .doesNotContain("SIGSEGV");
      }
      Probes.assertEchoes(client);
    }
  }

  @Test
  @Tag("slow")
  void aCoreFromGcoreTakesOnlyTheLibraryWithItsBuildId() throws Exception {
    Path core = folder.resolve("saved");
    try (Child server = usersServer();
        Socket client = Rig.connect(server.address())) {
      Probes.assertEchoes(client);
      awaitWaiting(server, 1);
      try (Child gdb = gdb(attach(server), "gcore " + core)) {
        gdb.succeed();
      }
    }
    checkCore(core);

    changeTheBuildId(folder.resolve("lib/spindle.jar"));
    try (Child gdb =
        gdb(
            List.of(Child.JAVA, core.toString()),
            "thread apply all bt 4",
            "echo named\\n",
            "spindle symbols " + Child.TOOLS_JAR.replace(" ", "\\ "),
            "thread apply all bt 4")) {
      String[] halves = gdb.succeed().split("named\n");
      assertThat(gdb.err())
          .containsPattern("no symbols for libspindle.so, whose build id is \\w{40}")
          .contains("lib/spindle.jar does not match", "spindle symbols JAR");
      assertThat(halves[0]).doesNotContain("shim_");
      assertThat(halves[1]).containsPattern(WAIT_FRAME);
    }
  }

  @Test
  @Tag("slow")
  void aCoreFromTheKernelShowsSourceAndEvents() throws Exception {
    String pattern = Files.readAllLines(Path.of("/proc/sys/kernel/core_pattern")).get(0);
    assumeTrue(pattern.matches("core[^/]*"), "this kernel sends cores elsewhere: " + pattern);
    assumeTrue(run("sh", "-c", "ulimit -Hc").contains("unlimited"), "cores are limited");
    try (Child server = usersServer();
        Socket client = Rig.connect(server.address())) {
      Probes.assertEchoes(client);
      awaitWaiting(server, 1);
      server.signal("ABRT");
      assertThat(server.exitCode()).isEqualTo(128 + 6);
    }
    try (var cores = Files.newDirectoryStream(folder, "core*")) {
      checkCore(cores.iterator().next());
    }
  }

  @ParameterizedTest
  @CsvSource({"__attribute__((packed)), 12", "'', 16"})
  void eventsAreNamedInEitherLayout(String packing, int size) throws Exception {
    String source =
        """
        struct %s epoll_event { unsigned events; unsigned long data; } batch[] = {
            {0x2011, 0x700000009}, {0x80000004, -1}, {0x1008, 0x7fffffff00010000}, {0}, {1, 1}};
        int main(void) {}
        """;
    Path file = Files.writeString(folder.resolve("batch.c"), source.formatted(packing));
    String program = folder.resolve("batch").toString();
    run("gcc", "-g", "-o", program, file.toString());
    try (Child gdb =
        gdb(
            List.of(program),
            "spindle events",
            "spindle events batch",
            "print sizeof *batch",
            "spindle events &batch[4] 1")) {
      assertThat(gdb.succeed())
          .endsWith(
              """
              Entry  Events        Token               Watch
              0      IN|HUP|RDHUP  0x0000000700000009  fd 9, generation 7
              1      OUT|ET        0xffffffffffffffff  waker
              2      ERR|0x1000    0x7fffffff00010000  fd 65536, generation 2147483647
              $1 = %d
              Entry  Events  Token               Watch
              0      IN      0x0000000000000001  fd 1, generation 0
              """
                  .formatted(size));
      assertThat(gdb.err()).contains("not waiting on epoll").doesNotContain("Python");
    }
  }

  @Test
  @Tag("slow")
  void makeDebugStopsAtABreakpointWithSourceAndArguments() throws Exception {
    run("cp", "-r", "Makefile", "pom.xml", ".mvn", "config", "src", folder.toString());
    try (Child make =
        Child.program(
            "make",
            "-C",
            folder.toString(),
            "debug",
            "JAVA_HOME=" + System.getProperty("java.home"),
            "BREAK=shim_recv",
            "ARGS=--listen 0",
            "GDB_ARGS=-batch -nx -ex finish -ex 'info line shim_epoll_ctl' -ex kill")) {
      // A build on a loaded machine can outlast the usual patience.
      Path jar = folder.resolve("target/spindle-tools.jar");
      for (int i = 0; i < 3000 && !Files.exists(jar); i++) {
        if (make.process().waitFor(100, TimeUnit.MILLISECONDS)) break;
      }
      try (Socket client = Rig.connect(make.address())) {
        client.getOutputStream().write(new byte[5]);
        assertThat(make.succeed())
            .containsPattern(
                "hit Breakpoint 1, shim_recv \\(env=0x\\w+, owner=0x\\w+, fd=\\d+, buffer=\\d+,"
                    + " length=\\d+, flags=0\\) at native/socket.c:\\d+\n\\d+\\s+return result")
            .contains("Value returned is $1 = 5")
            .containsPattern("Line \\d+ of \"native/epoll.c\"");
      }
    }
  }

  private void checkCore(Path core) throws Exception {
    try (Child gdb =
        gdb(
            List.of(Child.JAVA, core.toString()),
            "thread apply all bt 4",
            "list shim_recv",
            "spindle watches",
            "thread apply all -s spindle events")) {
      assertThat(gdb.succeed())
          .contains("lib/spindle.jar (build id", RECV_SOURCE)
          .containsPattern(WAIT_FRAME)
          .containsPattern("0 +IN +0x\\w{16} +fd \\d+, generation \\d+\n");
      assertThat(gdb.err()).contains("needs a live process");
    }
  }

  /** Runs in the folder, on a relative class path, and is small enough to dump. */
  private Child usersServer() throws IOException {
    Path lib = Files.createDirectory(folder.resolve("lib"));
    Files.copy(Path.of("target/spindle.jar"), lib.resolve("spindle.jar"));
    String script =
        "cd \"$0\" && ulimit -Sc \"$(ulimit -Hc)\" && exec \"$1\" "
            + SMALL_JVM
            + " --enable-native-access=ALL-UNNAMED -cp \"lib/*:$2\" \"$3\" 0";
    return new Child(
        Map.of("MALLOC_ARENA_MAX", "1"),
        List.of(
            "sh",
            "-c",
            script,
            folder.toString(),
            Child.JAVA,
            Path.of("target/test-classes").toAbsolutePath().toString(),
            NullCheckServer.class.getName()));
  }

  private static void changeTheBuildId(Path jar) throws IOException {
    try (FileSystem entries = FileSystems.newFileSystem(jar)) {
      Path library =
          entries.getPath(
              "dev/spindle/sys/shim/native", System.getProperty("os.arch"), "libspindle.so");
      byte[] bytes = Files.readAllBytes(library);
      String noteHeader = "\3\0\0\0GNU\0";
      bytes[new String(bytes, ISO_8859_1).indexOf(noteHeader) + noteHeader.length()] ^= 1;
      Files.write(library, bytes);
    }
  }

  private static List<String> attach(Child server) {
    return List.of("-p", String.valueOf(server.process().pid()));
  }

  private Child gdb(List<String> target, String... commands) throws IOException {
    return new Child(Map.of(), gdbCommand(target, commands));
  }

  private List<String> gdbCommand(List<String> target, String... commands) {
    // From the root folder, only the script can tell gdb where the source is.
    List<String> all = new ArrayList<>(List.of(Child.find("gdb"), "-batch", "-nx", "-cd", "/"));
    all.addAll(target);
    all.addAll(List.of("-x", folder.resolve("native/gdb/spindle.py").toString()));
    for (String command : commands) all.addAll(List.of("-ex", command));
    return all;
  }

  private static Path proc(Child server) {
    return Path.of("/proc", String.valueOf(server.process().pid()));
  }

  /** Reading a thread's system call takes the same right as attaching does. */
  private static void awaitWaiting(Child server, int loops) throws Exception {
    Path yama = Path.of("/proc/sys/kernel/yama/ptrace_scope");
    Child.require(
        ROOT || !Files.exists(yama) || Files.readAllLines(yama).get(0).equals("0"),
        "kernel.yama.ptrace_scope does not let gdb attach");
    Await.until(
        loops + " loops sleep in epoll",
        () -> {
          int waiting = 0;
          try (Stream<Path> tasks = Files.list(proc(server).resolve("task"))) {
            for (Path task : tasks.toList()) {
              if (Files.readAllLines(task.resolve("syscall")).get(0).matches(EPOLL_WAIT)) waiting++;
            }
          } catch (IOException threadEnded) {
            return false;
          }
          return waiting >= loops;
        });
  }

  private static String run(String program, String... args) throws Exception {
    try (Child child = Child.program(program, args)) {
      return child.succeed();
    }
  }
}
