package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FiberEchoCommandTest {
  @Test
  void echoesABulkUploadAndItsHalfClose() throws Exception {
    byte[] sent = Rig.randomBytes(16 << 20);
    try (Child server = Child.tool("echo", "--style", "fiber", "--listen", "0");
        Socket client = Rig.connect(server.address())) {
      Future<byte[]> echoed = Rig.inBackground(client.getInputStream()::readAllBytes);
      client.getOutputStream().write(sent);
      client.shutdownOutput();
      assertThat(Await.result(echoed)).isEqualTo(sent);
      assertThat(server.out() + server.err()).hasLineCount(1);
    }
  }

  @Test
  void failsAtStartOnAJdkThatLacksTheInternal(@TempDir Path patch) throws Exception {
    Path lang = Files.createDirectories(patch.resolve("java/lang"));
    Files.writeString(lang.resolve("ThreadBuilders$VirtualThreadBuilder.class"), "not a class");
    String[] args = {
      "--patch-module=java.base=" + patch,
      "dev.spindle.tools.Main",
      "echo",
      "--style=fiber",
      "--listen=0"
    };
    try (Child server = Child.java(args)) {
      assertThat(server.exitCode()).isNotZero();
      assertThat(server.err()).hasLineCount(1).contains("fibers cannot run on JDK");
      assertThat(server.out()).isEmpty();
    }
  }
}
