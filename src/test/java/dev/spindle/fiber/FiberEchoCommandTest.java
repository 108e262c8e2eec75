package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import java.net.Socket;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

class FiberEchoCommandTest {
  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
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
  @EnabledForJreRange(max = JRE.JAVA_20)
  void failsAtStartWithTheJdkThatItNeeds() throws Exception {
    try (Child server = Child.tool("echo", "--style", "fiber", "--listen", "0")) {
      assertThat(server.exitCode()).isNotZero();
      assertThat(server.err()).hasLineCount(1).contains("fibers need JDK 21 or later");
      assertThat(server.out()).isEmpty();
    }
  }
}
