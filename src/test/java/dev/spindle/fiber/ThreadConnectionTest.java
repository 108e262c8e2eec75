package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.codec.Decoder;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.net.SocketException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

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
  void aSmallWriteDoesNotWaitForTheLoopAndStillPrecedesAClose() throws Exception {
    near.write("a");
    CompletableFuture<Void> held = new CompletableFuture<>();
    loop.execute(() -> {
      held.join();
      near.close();
    });
    try {
      near.write("b");
    } finally {
      held.complete(null);
    }
    assertThat(far.getInputStream().readAllBytes()).asString().isEqualTo("ab");
    assertThatThrownBy(() -> near.write("c")).isInstanceOf(SocketException.class);
  }

  @Test
  void smallWritesKeepTheirOrderAndWaitForASlowReader() throws Exception {
    byte[] all = Rig.randomBytes(20_000_000);
    Call writer =
        waitingIn(
            near.link.writing(),
            () -> {
              for (int at = 0; at < all.length; at += 1000) near.write(all, at, 1000);
              near.end();
            });
    assertThat(Arrays.mismatch(far.getInputStream().readAllBytes(), all)).isNegative();
    Await.result(writer.end());
  }
}
