package dev.spindle.sys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spindle.Probes;
import dev.spindle.loop.LoopGroup;
import dev.spindle.net.Connection;
import dev.spindle.net.Listener;
import dev.spindle.net.Net;
import dev.spindle.support.Child;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoadingTest {
  private static final String ECHO = "dev.spindle.tools.examples.EchoServer";
  private static final String LIBRARY =
      new File(
              "target/classes/dev/spindle/sys/native/"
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

  private static List<String[]> symbols(String file) throws Exception {
    try (Child readelf = Child.program("readelf", "--dyn-syms", "-W", file)) {
      return readelf
          .succeed()
          .lines()
          .map(line -> line.strip().split(" +"))
          .filter(row -> row.length > 7 && row[4].matches("GLOBAL|WEAK"))
          .toList();
    }
  }

  @Test
  void theLibraryExportsOnlyItsJniHooksAndImportsOnlyOldOnesThatMuslHas() throws Exception {
    List<String[]> own = symbols(LIBRARY);
    assertThat(own.stream().filter(row -> !row[6].equals("UND")).map(row -> row[7]))
        .contains("JNI_OnLoad")
        .allMatch(name -> name.startsWith("JNI_On"));
    List<String> imports =
        own.stream()
            .filter(row -> row[6].equals("UND") && row[4].equals("GLOBAL"))
            .map(row -> row[7])
            .toList();
    // 2.17 is the first glibc for aarch64.
    assertThat(imports)
        .isNotEmpty()
        .allMatch(name -> name.matches("\\w+(@GLIBC_2\\.(\\d|1[0-7])(\\.\\d+)?)?"));
    File[] musl = new File("/lib").listFiles((parent, name) -> name.startsWith("ld-musl-"));
    Child.require(musl.length > 0, "musl is not installed");
    assertThat(symbols(musl[0].getPath()).stream().map(row -> row[7]))
        .containsAll(imports.stream().map(name -> name.split("@")[0]).toList());
  }

  private static URLClassLoader loader(Path... jars) throws IOException {
    URL[] urls = new URL[jars.length];
    for (int i = 0; i < jars.length; i++) urls[i] = jars[i].toUri().toURL();
    return new URLClassLoader(urls, ClassLoader.getPlatformClassLoader());
  }

  /** An echo server made of another loader's classes. */
  private record Foreign(AutoCloseable group, Address address) implements AutoCloseable {
    static Foreign start(ClassLoader loader, String root) throws Exception {
      Class<?> echo = loader.loadClass(root + ".sys.LoadingTest$Echo");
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

  /** Copies the jar and {@link Echo} under a package name of the same length, as shading does. */
  private Path relocate(String root) throws IOException {
    Map<String, byte[]> entries = new TreeMap<>();
    try (JarFile jar = new JarFile("target/spindle.jar")) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        entries.put(entry.getName(), jar.getInputStream(entry).readAllBytes());
      }
    }
    String echo = "dev/spindle/sys/LoadingTest$Echo.class";
    entries.put(echo, Files.readAllBytes(Path.of("target/test-classes", echo)));
    Path copy = folder.resolve(root + ".jar");
    String path = root.replace('.', '/');
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(copy))) {
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        out.putNextEntry(new JarEntry(entry.getKey().replace("dev/spindle", path)));
        String bytes = new String(entry.getValue(), ISO_8859_1);
        if (entry.getKey().endsWith(".class")) {
          bytes = bytes.replace("dev/spindle", path).replace("dev.spindle", root);
        }
        out.write(bytes.getBytes(ISO_8859_1));
      }
    }
    return copy;
  }

  @Test
  void twoClassLoadersEachServeAndOneOutlivesTheOther() throws Exception {
    Path jar = relocate("dev.spindle");
    try (URLClassLoader staying = loader(jar)) {
      Foreign survivor;
      try (URLClassLoader leaving = loader(jar);
          Foreign first = Foreign.start(leaving, "dev.spindle")) {
        survivor = Foreign.start(staying, "dev.spindle");
        Probes.assertEchoes(first.address());
      }
      try (survivor) {
        System.gc();
        Probes.assertEchoes(survivor.address());
      }
    }
  }

  @Test
  void aRelocatedJarServesAloneAndBesideTheOriginal() throws Exception {
    Path shaded = relocate("org.example");
    try (URLClassLoader loader = loader(shaded);
        Foreign alone = Foreign.start(loader, "org.example")) {
      assertThatThrownBy(() -> loader.loadClass(Shim.class.getName()))
          .isInstanceOf(ClassNotFoundException.class);
      Probes.assertEchoes(alone.address());
    }
    try (URLClassLoader loader = loader(relocate("dev.spindle"), shaded);
        Foreign original = Foreign.start(loader, "dev.spindle");
        Foreign beside = Foreign.start(loader, "org.example")) {
      Probes.assertEchoes(original.address());
      Probes.assertEchoes(beside.address());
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
    assumeTrue(Runtime.version().feature() >= 24, "only JDK 24 and later can deny it");
    assertRefuses(
        onModulePath("--illegal-native-access=deny"),
        "start java with --enable-native-access=dev.spindle");
  }
}
