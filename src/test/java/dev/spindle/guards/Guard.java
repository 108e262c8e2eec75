package dev.spindle.guards;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/** An entry of guards.txt: a fault, the edits that bring it back, and the test that sees it. */
record Guard(String fault, String test, Path file, List<String> edits) {
  static List<Guard> all() throws IOException {
    List<Guard> guards = new ArrayList<>();
    for (String entry : Files.readString(Path.of("src/test/guards.txt")).split("\n\n")) {
      List<String> lines = entry.lines().filter(line -> !line.startsWith("#")).toList();
      if (lines.isEmpty()) continue;
      String file = lines.get(2);
      Path path = Path.of(file.endsWith(".java") ? "src/main/java/dev/spindle" : "", file);
      guards.add(new Guard(lines.get(0), lines.get(1), path, lines.subList(3, lines.size())));
    }
    return guards;
  }

  /** Returns the file's text with the guard taken out. */
  String sourceWithout() throws IOException {
    assertThat(String.join("\n", edits) + "\n").as(fault).matches("(- .+\n\\+.*\n)+");
    String source = Files.readString(file);
    for (int i = 0; i < edits.size(); i += 2) {
      String text = edits.get(i).substring(2);
      Matcher matcher =
          Pattern.compile(
                  Arrays.stream(text.split(" "))
                      .map(Pattern::quote)
                      .collect(Collectors.joining("\\s+")))
              .matcher(source);
      assertThat(matcher.results().count()).as("places in %s with: %s", file, text).isOne();
      source = matcher.replaceFirst(Matcher.quoteReplacement(edits.get(i + 1).substring(1)));
    }
    return source;
  }

  static Class<?> classOf(String test) throws ClassNotFoundException {
    String name = "dev.spindle." + test.substring(0, test.lastIndexOf('.'));
    return Class.forName(name, false, Guard.class.getClassLoader());
  }

  static Method methodOf(String test) throws ClassNotFoundException {
    List<Method> found =
        ReflectionSupport.findMethods(
            classOf(test),
            method -> test.endsWith("." + method.getName()),
            HierarchyTraversalMode.TOP_DOWN);
    assertThat(found).as("methods named %s", test).hasSize(1);
    return found.get(0);
  }

  @Override
  public String toString() {
    return fault;
  }
}
