package dev.spindle.sys;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.dist.Symbols;
import dev.spindle.loop.LoopGroup;
import dev.spindle.net.Connection;
import dev.spindle.net.Listener;
import dev.spindle.net.Net;
import dev.spindle.support.Child;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoadingTest {
  private static final String ECHO = "dev.spindle.tools.examples.EchoServer";
  private static final String LIBRARY =
      new File(
              "target/classes/dev/spindle/sys/shim/native/"
                  + System.getProperty("os.arch")
                  + "/libspindle.so")
          .getAbsolutePath();

  @TempDir Path folder;

  private static void assertRefuses(Child child, String... words) throws Exception {
    try (child) {
      assertThat(child.exitCode()).isOne();
      assertThat(child.err()).contains(words);
    }
  }

  @Test
  void serversThatStartAtOnceLeaveNothingInTheFolderWhileTheyRun() throws Exception {
    String option = "-Djava.io.tmpdir=" + folder;
    try (Child one = Child.java(option, ECHO, "0");
        Child two = Child.java(option, ECHO, "0");
        Child three = Child.java(option, ECHO, "0")) {
      for (Child each : List.of(one, two, three)) Probes.assertEchoes(each.address());
      assertThat(folder).isEmptyDirectory();
    }
  }

  @Test
  void aMissingFolderIsNamedWithOverridesThatWork() throws Exception {
    String missing = "-Djava.io.tmpdir=" + folder.resolve("missing");
    assertRefuses(
        Child.java(missing, ECHO, "0"),
        folder + "/missing must exist",
        "-Dspindle.tmpdir=",
        "-Dspindle.library=");
    for (String override : List.of("-Dspindle.tmpdir=" + folder, "-Dspindle.library=" + LIBRARY)) {
      try (Child server = Child.java(missing, override, ECHO, "0")) {
        Probes.assertEchoes(server.address());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"noexec", "ro"})
  void aFolderThatCannotHoldALibraryIsNamed(String mount) throws Exception {
    List<String> command = Child.javaCommand("-Djava.io.tmpdir=" + folder, ECHO, "0");
    assertRefuses(
        Probes.unshared("-rm", "mount -t tmpfs -o " + mount + " tmpfs '" + folder + "'", command),
        folder + " must exist, be writable and not be mounted noexec",
        "-Dspindle.tmpdir=");
  }

  @Test
  void aLibraryThatCannotBeLoadedNamesItsSetting() throws Exception {
    assertRefuses(
        Child.java("-Dspindle.library=" + folder.resolve("missing.so"), ECHO, "0"),
        "missing.so; check -Dspindle.library");
  }

  @Test
  void aProcessorThatTheJarLacksIsNamed() throws Exception {
    assertRefuses(Child.java("-Dos.arch=sparc", ECHO, "0"), "none for Linux on sparc", "make dist");
  }

  @Test
  void theLibraryExportsOnlyItsJniHooksAndImportsOnlyOldOnesThatMuslHas() throws Exception {
    Symbols own = Symbols.of(Path.of(LIBRARY));
    own.assertPortable();
    File[] musl = new File("/lib").listFiles((parent, name) -> name.startsWith("ld-musl-"));
    Child.require(musl.length > 0, "musl is not installed");
    assertThat(Symbols.of(musl[0].toPath()).exports())
        .containsAll(own.imports().stream().map(name -> name.split("@")[0]).toList());
  }

  private static URLClassLoader loader() throws IOException {
    URL jar = new File("target/spindle.jar").toURI().toURL();
    URL tests = new File("target/test-classes").toURI().toURL();
    return new URLClassLoader(new URL[] {jar, tests}, ClassLoader.getPlatformClassLoader());
  }

  /** An echo server made of another loader's classes. */
  private record Foreign(AutoCloseable group, Address address) implements AutoCloseable {
    static Foreign start(ClassLoader loader) throws Exception {
      Class<?> echo = loader.loadClass(Echo.class.getName());
      Object[] started = (Object[]) echo.getMethod("start").invoke(null);
      return new Foreign((AutoCloseable) started[0], Address.parse((String) started[1]));
    }

    @Override
    public void close() throws Exception {
      group.close();
    }
  }

  public static final class Echo {
    public static Object[] start() throws IOException {
      LoopGroup group = LoopGroup.start(1);
      Listener listener = Net.listen(group, Address.loopback(0), c -> c.handle(Connection::write));
      return new Object[] {group, listener.address().toString()};
    }
  }

  @Test
  void twoClassLoadersEachServeAndOneOutlivesTheOther() throws Exception {
    try (URLClassLoader staying = loader()) {
      Foreign survivor;
      try (URLClassLoader leaving = loader();
          Foreign first = Foreign.start(leaving)) {
        survivor = Foreign.start(staying);
        Probes.assertEchoes(first.address());
      }
      try (survivor) {
        System.gc();
        Probes.assertEchoes(survivor.address());
      }
    }
  }

  private static Child onModulePath(String flag) throws IOException {
    return new Child(
        Map.of(),
        List.of(
            Child.JAVA,
            flag,
            "-p",
            "target/spindle.jar",
            "--add-modules=dev.spindle",
            "-cp",
            "target/tools-classes",
            ECHO,
            "0"));
  }

  @Test
  void theModuleServesWithNoFlagAndTheFlagLeavesNoWarning() throws Exception {
    try (Child plain = onModulePath("-Xcheck:jni");
        Child enabled = onModulePath("--enable-native-access=dev.spindle")) {
      Probes.assertEchoes(plain.address());
      Probes.assertEchoes(enabled.address());
      assertThat(enabled.err()).isEmpty();
    }
  }

  @Test
  void deniedNativeAccessNamesTheFlag() throws Exception {
    assertRefuses(
        onModulePath("--illegal-native-access=deny"),
        "start java with --enable-native-access=dev.spindle");
  }
}
