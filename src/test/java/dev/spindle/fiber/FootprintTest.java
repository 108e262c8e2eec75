package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.lang.management.ManagementFactory;
import java.net.Socket;
import org.junit.jupiter.api.Test;

class FootprintTest extends OnFibers {
  private static final int MESSAGES = 2000;

  @Test
  void anEchoAllocatesNothingForAMessageAndTakesOneTurn() throws Exception {
    long carrier = rig.call(() -> Thread.currentThread().threadId());
    var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    Address echo = serve(OnFibers::echo);
    try (Socket client = Rig.connect(echo)) {
      // The JDK allocates while a parked stack settles to its size.
      Await.until(
          "a round allocates less than an object for every ten messages",
          () -> {
            long before = threads.getThreadAllocatedBytes(carrier);
            pingPong(client);
            return threads.getThreadAllocatedBytes(carrier) - before < MESSAGES;
          });
      long turns = rig.call(loop::turns);
      pingPong(client);
      assertThat(rig.call(loop::turns) - turns).isLessThan(MESSAGES + 10);
    }
  }

  private static void pingPong(Socket client) throws Exception {
    for (int i = 0; i < MESSAGES; i++) {
      client.getOutputStream().write(i);
      assertThat(client.getInputStream().read()).isEqualTo(i & 0xff);
    }
  }
}
