package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.loop.Loop;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the loop does for a transfer, one turn at a time and by a clock that the test moves. */
class TransferTest {
  private static final int HIGH_WATER = 1000;

  private final AtomicLong clock = new AtomicLong();
  private Loop loop;
  private Net.Pair from;
  private Net.Pair to;
  private BlockingConnection source;
  private Future<Long> copied;
  private long arrived;

  @BeforeEach
  void startTransfer() throws Exception {
    loop = Loop.open(clock::get);
    from = Net.pair(loop, Options.DEFAULT);
    to = Net.pair(loop, Options.DEFAULT.highWaterBytes(HIGH_WATER));
    from.client().handle((c, in) -> {});
    to.server().handle((c, in) -> arrived += in.readBytes().length);
    source = BlockingConnection.of(from.server());
    source.readTimeout(Duration.ofSeconds(3));
    BlockingConnection target = BlockingConnection.of(to.client());
    copied = Rig.inBackground(() -> source.transferTo(target));
    Await.stepUntil(loop, "the transfer waits", source.link.reading::isPending);
  }

  @AfterEach
  void closeLoop() {
    loop.close();
  }

  private void passAByteAfter(int seconds) throws Exception {
    clock.addAndGet(Duration.ofSeconds(seconds).toNanos());
    long all = arrived + 1;
    from.client().write("x");
    Await.stepUntil(loop, "the byte arrives", () -> arrived == all || copied.isDone());
    assertThat(copied).isNotDone();
  }

  private long endInput() throws Exception {
    from.client().end();
    Await.stepUntil(loop, "the transfer ends", copied::isDone);
    return copied.get();
  }

  @Test
  void theReadTimeoutCountsFromTheLastInput() throws Exception {
    for (int i = 0; i < 5; i++) passAByteAfter(2);
    clock.addAndGet(Duration.ofSeconds(4).toNanos());
    Await.stepUntil(loop, "the transfer ends", copied::isDone);
    assertThatThrownBy(copied::get).hasCauseInstanceOf(SocketTimeoutException.class);
  }

  @Test
  void aReadTimeoutThatIsTakenAwayEndsWithTheNextInput() throws Exception {
    source.readTimeout(Options.NEVER);
    for (int i = 0; i < 5; i++) passAByteAfter(2);
    assertThat(endInput()).isEqualTo(5);
  }

  @Test
  void theWriteThatFillsTheTargetNeitherSuspendsTheSourceNorHoldsUpTheEnd() throws Exception {
    to.server().pause();
    long sent = 0;
    while (to.client().isWritable()) {
      from.client().write(new byte[3 * HIGH_WATER]);
      sent += 3 * HIGH_WATER;
      loop.step(Duration.ZERO);
      Await.stepUntil(loop, "the transfer waits", source.link.reading::isPending);
    }
    assertThat(to.client().writableBytes()).isZero();
    assertThat(from.server().isSuspended()).isFalse();
    assertThat(endInput()).isEqualTo(sent);
  }
}
