package dev.spindle.net;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs {@link FaultRound} under seeded faults. The property {@code faults.seed} gives the first
 * seed, and {@code faults.count} how many to run.
 */
class InjectedFaultsTest {
  private static final int USUAL_COUNT = 30;

  /** Enough seeds for each fault to strike each call that it can. */
  private static final int THOROUGH_COUNT = 500;

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS) // Each seed has its own limit.
  void streamsAreExactPrefixesCutsAreErrorsAndNothingLeaks(@TempDir Path folder) throws Exception {
    Child.find("openssl");
    int count = Integer.getInteger("faults.count", USUAL_COUNT);
    List<String> command =
        List.of(
            Child.JAVA,
            "-Xcheck:jni",
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            System.getProperty("java.class.path"),
            FaultRound.class.getName(),
            folder.toRealPath().toString(),
            System.getProperty("faults.seed", "1"),
            String.valueOf(count));
    try (Child child = Probes.injected("", command)) {
      String out = "";
      while (!child.process().waitFor(2 * Await.PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
        assertThat(child.out()).as("progress; %s", replay(out)).isNotEqualTo(out);
        out = child.out();
      }
      out = child.out();
      assertThat(child.exitCode()).as("%s%n%s", replay(out), child.err()).isZero();
      List<String> counts = out.lines().filter(line -> line.startsWith("injected ")).toList();
      if (count >= USUAL_COUNT) assertThat(totalsByKind(counts)).hasSize(8).doesNotContainValue(0L);
      if (count >= THOROUGH_COUNT) {
        counts.forEach(System.out::println);
        assertThat(counts).noneMatch(line -> line.endsWith(" 0"));
      }
    }
  }

  private static Map<String, Long> totalsByKind(List<String> counts) {
    return counts.stream()
        .map(line -> line.split(" "))
        .collect(toMap(words -> words[2], words -> Long.valueOf(words[3]), Long::sum));
  }

  private static String replay(String out) {
    String seed =
        out.lines().filter(line -> line.startsWith("seed ")).reduce("seed 1", (a, b) -> b);
    return seed + " failed; replay it with make faults COUNT=1 SEED=" + seed.substring(5);
  }
}
