package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import java.net.Socket;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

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
}
