package dev.spindle.debug;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.support.Child;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class DoctorTest {
  @Test
  void itReportsWhatTheSystemsOwnProgramsDo() throws Exception {
    String somaxconn = Files.readAllLines(Path.of("/proc/sys/net/core/somaxconn")).get(0);
    try (Child doctor = Child.tool("doctor");
        Child uname = Child.program("uname", "-sr");
        Child getconf = Child.program("getconf", "GNU_LIBC_VERSION")) {
      assertThat(doctor.succeed().replaceAll(" +", " "))
          .contains(
              " kernel " + uname.succeed().strip(),
              "OK libc " + getconf.succeed(),
              "OK jdk " + Runtime.version(),
              "OK library loads",
              "OK fibers available",
              " somaxconn " + somaxconn)
          .hasLineCount(7);
      assertThat(doctor.err()).isEmpty();
    }
  }

  @Test
  void aLibraryThatCannotLoadFailsAndTheOtherChecksStillRun() throws Exception {
    try (Child doctor =
        Child.java(
            "-Dspindle.tmpdir=/no/such\nfolder",
            "-Dos.version=5.4.0+",
            "dev.spindle.tools.Main",
            "doctor")) {
      assertThat(doctor.exitCode()).isEqualTo(1);
      assertThat(doctor.out())
          .containsPattern("WARN +kernel +Linux 5.4.0.*5.11")
          .containsPattern("FAIL +library .*/no/such folder.*-Dspindle.tmpdir")
          .containsPattern("descriptors +\\d+")
          .hasLineCount(7);
      assertThat(doctor.err()).isEmpty();
    }
  }

  @Test
  void lowLimitsComeWithAdvice() throws Exception {
    String lower = "ulimit -n 1024; echo 128 >/proc/sys/net/core/somaxconn";
    try (Child doctor = Probes.unshared("-rn", lower, Child.toolCommand("doctor"))) {
      assertThat(doctor.succeed())
          .containsPattern("WARN +descriptors +1024: .*LimitNOFILE")
          .containsPattern("WARN +somaxconn +128: .*sysctl -w net.core.somaxconn=4096");
    }
  }
}
