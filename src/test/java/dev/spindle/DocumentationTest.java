package dev.spindle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every example in the manual is an excerpt of code that is compiled and run. */
class DocumentationTest {
  private static final Path README = Path.of("README.md");

  static List<Path> pages() throws IOException {
    return Stream.concat(Stream.of(README), filesUnder("docs", ".md").stream()).toList();
  }

  private static List<Path> filesUnder(String folder, String suffix) throws IOException {
    try (Stream<Path> all = Files.walk(Path.of(folder))) {
      return all.filter(file -> file.toString().endsWith(suffix)).sorted().toList();
    }
  }

  private static List<String> matches(Path page, String regex) throws IOException {
    return Pattern.compile(regex)
        .matcher(Files.readString(page))
        .results()
        .map(m -> m.group(1))
        .toList();
  }

  private static List<String> examples(Path page) throws IOException {
    return matches(page, "(?s)```java\n(.*?)```");
  }

  private static String unindented(String code) {
    return code.lines().map(String::strip).collect(Collectors.joining("\n"));
  }

  @ParameterizedTest
  @MethodSource("pages")
  void examplesAreExcerptsOfTestedCode(Path page) throws IOException {
    StringBuilder sources = new StringBuilder();
    for (String folder : List.of("src/tools/java", "src/test/java")) {
      for (Path file : filesUnder(folder, ".java")) {
        sources.append(unindented(Files.readString(file)));
      }
    }
    assertThat(examples(page)).allMatch(example -> sources.indexOf(unindented(example)) >= 0);
  }

  @ParameterizedTest
  @MethodSource("pages")
  void linksLeadSomewhere(Path page) throws IOException {
    for (String link : matches(page, "]\\((?!http)([^) ]+)\\)")) {
      String[] parts = link.split("#");
      Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
      assertThat(target).exists();
      if (parts.length == 1) continue;
      assertThat(matches(target, "(?m)^#+ (.*)"))
          .map(heading ->
              heading.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9 -]", "").replace(' ', '-'))
          .contains(parts[1]);
    }
  }

  @Test
  void theReadmeListsEveryPage() throws IOException {
    assertThat(Files.readString(README))
        .contains(filesUnder("docs", ".md").stream().map(page -> "(" + page + ")").toList());
  }

  @Test
  void theReadmesServerRunsAgainstTheLibraryJarAlone(@TempDir Path folder) throws Exception {
    Path source = Files.writeString(folder.resolve("EchoServer.java"), examples(README).get(0));
    List<String> command =
        List.of(
            Child.JAVA,
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            "target/spindle.jar",
            source.toString(),
            "0");
    try (Child server = new Child(Map.of(), command);
        Socket client = Rig.connect(server.address())) {
      client.getOutputStream().write(42);
      assertThat(client.getInputStream().read()).isEqualTo(42);
      assertThat(server.err()).isEmpty();
    }
  }
}
