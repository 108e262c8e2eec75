package dev.spindle.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Child;
import java.nio.file.Path;
import java.util.List;

/** The dynamic symbols of an ELF file, as readelf lists them. */
public record Symbols(List<String> exports, List<String> imports) {
  public static Symbols of(Path file) throws Exception {
    try (Child readelf = Child.program("readelf", "--dyn-syms", "-W", file.toString())) {
      List<String[]> rows =
          readelf
              .succeed()
              .lines()
              .map(line -> line.strip().split(" +"))
              .filter(row -> row.length > 7 && row[4].matches("GLOBAL|WEAK"))
              .toList();
      return new Symbols(
          rows.stream().filter(row -> !row[6].equals("UND")).map(row -> row[7]).toList(),
          rows.stream()
              .filter(row -> row[6].equals("UND") && row[4].equals("GLOBAL"))
              .map(row -> row[7])
              .toList());
    }
  }

  /** Asserts that a build of the shim shows only its hooks and needs only glibc 2.17. */
  public void assertPortable() {
    assertThat(exports).contains("JNI_OnLoad").allMatch(name -> name.startsWith("JNI_On"));
    assertThat(imports)
        .allMatch(name -> name.matches("\\w+(@GLIBC_2\\.(\\d|1[0-7])(\\.\\d+)?)?"))
        .as("imports that moved between libraries have no version")
        .contains("dlopen", "dladdr");
  }
}
