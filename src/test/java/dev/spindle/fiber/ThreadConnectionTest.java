package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.codec.Decoder;
import dev.spindle.sys.Address;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

class ThreadConnectionTest extends BlockingContract {
  @Override
  Call start(Fibers.Task body) {
    FutureTask<Void> task = new FutureTask<>(Fibers.callable(body));
    Thread thread = new Thread(task);
    thread.start();
    return new Call(thread, task);
  }

  @Test
  void anOrdinaryThreadCallsAServer() throws Exception {
    Address address = echoServer();
    try (var server = BlockingConnection.connect(loop, address)) {
      server.write("hello\n");
      String reply = server.read(Decoder.lines(1024));
      assertThat(reply).isEqualTo("hello");
    }
  }

  @Test
  @EnabledForJreRange(max = JRE.JAVA_20)
  void startingAFiberNamesTheJdkThatItNeedsAndHarmsNothing() throws Exception {
    assertThatThrownBy(() -> spawn(() -> 1))
        .cause()
        .isInstanceOf(UnsupportedOperationException.class)
        .hasMessageStartingWith("fibers need JDK 21 or later, and this is JDK 1");
    ping(echoServer());
  }
}
