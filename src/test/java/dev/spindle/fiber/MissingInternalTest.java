package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.support.Child;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On a JDK that lacks the internal which fibers use. */
class MissingInternalTest {
  @TempDir Path patch;

  private Child start(String command) throws IOException {
    Path lang = Files.createDirectories(patch.resolve("java/lang"));
    Files.writeString(lang.resolve("ThreadBuilders$VirtualThreadBuilder.class"), "not a class");
    String[] args = ("- " + command).split(" ");
    args[0] = "--patch-module=java.base=" + patch;
    return Child.java(args);
  }

  @ParameterizedTest
  @ValueSource(strings = {"echo --style fiber", "model fibers"})
  void aServerOnFibersFailsAtStart(String command) throws Exception {
    try (Child server = start("dev.spindle.tools.Main " + command + " --listen 0")) {
      assertThat(server.exitCode()).isNotZero();
      assertThat(server.err()).hasLineCount(1).contains("fibers cannot run on JDK");
      assertThat(server.out()).isEmpty();
    }
  }

  @Test
  void startingAFiberThrowsAndHarmsNothing() throws Exception {
    try (Child server = start(SpawnsThenEchoes.class.getName())) {
      Probes.assertEchoes(server.address());
      assertThat(server.err()).startsWith("fibers cannot run on JDK");
    }
  }

  static final class SpawnsThenEchoes {
    public static void main(String[] args) throws Exception {
      try (Loop loop = Loop.open()) {
        try {
          Fibers.spawn(loop, () -> 1);
        } catch (UnsupportedOperationException e) {
          System.err.println(e.getMessage());
        }
        var listener = Net.listen(loop, Address.loopback(0), c -> c.handle(Connection::write));
        System.out.println("listening on " + listener.address());
        loop.run();
      }
    }
  }
}
