package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class HoldingTest {
  private static final long TENTH = Holding.MAX_BYTES / 10;

  @AutoClose private final Loop loop = Loop.open();

  HoldingTest() throws IOException {}

  private static final class Holder extends Recorder {
    final Connection connection;
    final Holding holding;

    Holder(Loop loop) {
      connection = Net.pair(loop, Options.DEFAULT).server();
      connection.handle(this);
      holding = new Holding(connection);
    }
  }

  private void age() {
    for (int i = 0; i < 20; i++) loop.step();
  }

  @Test
  void theOneThatHasHeldTheMostForTheLongestMakesRoomForANewcomer() throws Exception {
    Holder small = new Holder(loop);
    Holder old = new Holder(loop);
    small.holding.hold(1000);
    old.holding.hold(4 * TENTH);
    age();
    assertThat(new Holder(loop).holding.hold(7 * TENTH)).isTrue();
    assertThat(old.closed).as("no callback inside the call").isNotDone();
    loop.step();
    assertThat(old.closed.getNow(null).reason()).isEqualTo(CloseReason.MEMORY_LIMIT);
    assertThat(old.holding.hold(1)).isFalse();
    assertThat(small.connection.isOpen()).isTrue();
  }

  @Test
  void aFloodOfUnfinishedWorkLeavesIdleSessionsAlone() {
    Holder idle = new Holder(loop);
    idle.holding.keep(5 * TENTH);
    age();
    for (int i = 0; i < 50; i++, age()) {
      assertThat(new Holder(loop).holding.hold(TENTH / 2)).isTrue();
    }
    assertThat(idle.connection.isOpen()).isTrue();
  }

  @Test
  void whenSessionsFillTheHeapTheLongestUnusedGoes() {
    Holder busy = new Holder(loop);
    Holder idle = new Holder(loop);
    busy.holding.keep(5 * TENTH);
    idle.holding.keep(4 * TENTH);
    age();
    busy.holding.touch();
    assertThat(new Holder(loop).holding.hold(2 * TENTH)).isTrue();
    assertThat(busy.connection.isOpen()).isTrue();
    assertThat(idle.connection.isOpen()).isFalse();
  }

  @Test
  void theLoopThatHoldsTheMostMakesRoomAndAClosedOneHoldsNothing() throws Exception {
    Holder modest = new Holder(loop);
    try (Rig other = new Rig()) {
      Holder greedy = other.call(() -> new Holder(other.loop()));
      other.run(() -> greedy.holding.hold(9 * TENTH));
      assertThat(modest.holding.hold(2 * TENTH)).isTrue();
      assertThat(Await.result(greedy.closed).reason()).isEqualTo(CloseReason.MEMORY_LIMIT);
      other.run(() -> new Holder(other.loop()).holding.hold(7 * TENTH));
    }
    assertThat(modest.holding.hold(9 * TENTH)).isTrue();
    assertThat(modest.holding.hold(11 * TENTH)).isFalse();
  }
}
