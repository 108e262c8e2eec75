package dev.spindle.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Child;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The short form of {@code make soak}. */
class SoakTest {
  @Test
  @Tag("slow")
  @Timeout(300)
  void mixedTrafficUnderFaultsLosesNothingAndLeaksNothing() throws Exception {
    List.of("ip", "nft", "nsenter", "mount").forEach(Child::find);
    try (Child trial = Child.program("unshare", "-rnpf", "--mount-proc", "true")) {
      Child.require(trial.exitCode() == 0, "namespaces are refused: " + trial.err());
    }
    try (Child soak = Child.java(Soak.class.getName(), "9")) {
      soak.process().waitFor();
      assertThat(soak.out().lines().filter(line -> line.startsWith("FAILED"))).isEmpty();
      assertThat(soak.succeed()).contains("partitions", "killed workers", "passed with seed");
    }
  }
}
