package dev.spindle.fiber;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.codec.Decoder;
import dev.spindle.loop.Loop;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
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
  void aSmallWriteDoesNotWaitForTheLoopAndStillPrecedesAClose() throws Exception {
    near.write("a");
    CompletableFuture<Void> held = new CompletableFuture<>();
    loop.execute(
        () -> {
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

  @Test
  void theReadTimeoutOfATransferCountsFromItsLastInput() throws Exception {
    AtomicLong clock = new AtomicLong();
    try (Loop stepped = Loop.open(clock::get)) {
      Net.Pair pair = Net.pair(stepped, Options.DEFAULT);
      StringBuilder echoed = new StringBuilder();
      pair.client().handle((c, in) -> echoed.append(new String(in.readBytes(), UTF_8)));
      BlockingConnection peer = BlockingConnection.of(pair.server());
      peer.readTimeout(Duration.ofSeconds(3));
      Call copier = start(() -> peer.transferTo(peer));
      for (String sent = "x"; sent.length() <= 5; sent += "x") {
        Await.stepUntil(stepped, "the transfer waits", peer.link.reading::isPending);
        clock.addAndGet(Duration.ofSeconds(2).toNanos());
        pair.client().write("x");
        String all = sent;
        Await.stepUntil(stepped, "the echo", () -> all.contentEquals(echoed));
      }
      clock.addAndGet(Duration.ofSeconds(4).toNanos());
      Await.stepUntil(stepped, "the transfer ends", copier.end()::isDone);
      assertThat(copier.failure()).isInstanceOf(SocketTimeoutException.class);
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
