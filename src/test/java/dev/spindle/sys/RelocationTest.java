package dev.spindle.sys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.spindle.Probes;
import dev.spindle.support.Child;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shading in miniature, on the jar at hand: a package name is swapped for one of equal length. */
class RelocationTest {
  @Test
  void aJarServesUnderAnotherPackageName(@TempDir Path folder) throws Exception {
    Path jar = folder.resolve("relocated.jar");
    try (var in = new ZipInputStream(Files.newInputStream(Path.of(Child.TOOLS_JAR)));
        var out = new ZipOutputStream(Files.newOutputStream(jar))) {
      out.setLevel(0);
      for (ZipEntry entry; (entry = in.getNextEntry()) != null; ) {
        String bytes = new String(in.readAllBytes(), ISO_8859_1);
        out.putNextEntry(new ZipEntry(rename(entry.getName())));
        out.write(
            (entry.getName().endsWith(".class") ? rename(bytes) : bytes).getBytes(ISO_8859_1));
      }
    }
    String main = "org.example.tools.examples.EchoServer";
    try (Child server = new Child(Map.of(), List.of(Child.JAVA, "-cp", "" + jar, main, "0"))) {
      Probes.assertEchoes(server.address());
    }
  }

  private static String rename(String text) {
    return text.replace("dev/spindle", "org/example").replace("dev.spindle", "org.example");
  }
}
