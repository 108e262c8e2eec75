package dev.spindle.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.buffer.Input;
import dev.spindle.fiber.Fiber;
import dev.spindle.fiber.Fibers;
import dev.spindle.loop.Loop;
import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class StallTest extends Watched {
  private void assertBlames(String who, String method, Callback<Connection> onAccept)
      throws Exception {
    try (Socket client = Rig.connect(rig.listen(onAccept).address())) {
      client.getOutputStream().write(1);
      Stall stall = awaitStallIn(method);
      assertThat(stall.culprit())
          .matches(who + " of the connection with 127.0.0.1:" + client.getLocalPort());
      assertThat(stall.blocked()).isGreaterThanOrEqualTo(THRESHOLD);
      assertThat(stall.loop()).isEqualTo("spindle-loop-0");
    }
  }

  @Test
  void aBlockedHandlerIsBlamedOnItsConnection() throws Exception {
    assertBlames("a callback", "waitAtTheGate", c -> c.handle((peer, in) -> waitAtTheGate()));
  }

  @Test
  void aBlockedListenerCallbackIsBlamedOnItsConnection() throws Exception {
    assertBlames("a callback", "waitAtTheGate", c -> waitAtTheGate());
  }

  @Test
  void aBlockedOnCloseIsBlamedOnItsConnection() throws Exception {
    Handler handler =
        new Handler() {
          @Override
          public void onData(Connection connection, Input in) {
            connection.abort();
          }

          @Override
          public void onClose(Connection connection, ConnectionException failure) {
            waitAtTheGate();
          }
        };
    assertBlames("a callback", "waitAtTheGate", c -> c.handle(handler));
  }

  @Test
  void aBlockedDatagramHandlerIsBlamedOnItsEndpoint() throws Exception {
    Object endpoint = rig.call(() -> sendToSelf(datagram -> waitAtTheGate()));
    assertThat(awaitStallIn("waitAtTheGate").culprit()).isEqualTo("a callback of the " + endpoint);
  }

  @Test
  void eachStallIsReportedOnce() throws Exception {
    loop.execute(this::waitAtTheGate);
    loop.execute(this::waitAtTheGate);
    assertThat(awaitStallIn("waitAtTheGate").culprit()).isEqualTo("a callback");
    Await.until("it has lasted", () -> monitor.counters().lagNanos() > 8 * THRESHOLD.toNanos());
    assertThat(stallsIn("waitAtTheGate")).hasSize(1);
    gate.release();
    Await.until("the next is reported", () -> stallsIn("waitAtTheGate").size() == 2);
    assertThat(monitor.counters().stalls()).isGreaterThanOrEqualTo(2);
  }

  @Test
  void aLoopThatNobodyStepsIsNotBlocked() throws Exception {
    try (Loop stepped = Loop.open()) {
      Monitor other = Monitor.of(stepped);
      stepped.execute(() -> {});
      stepped.step();
      other.stallAfter(Duration.ofMillis(1));
      loop.execute(this::waitAtTheGate);
      awaitStallIn("waitAtTheGate");
      assertThat(other.counters().stalls()).isZero();
    }
  }

  @Test
  void aLongTurnOfShortCallbacksIsLagAndNoStall() throws Exception {
    monitor.stallAfter(Duration.ofMillis(400));
    rig.run(() -> {
      for (int i = 0; i < 700; i++) loop.defer(() -> LockSupport.parkNanos(1_000_000));
    });
    rig.run(() -> {});
    assertThat(monitor.counters().lagNanos()).isGreaterThan(600_000_000);
    assertThat(stalls).isEmpty();
  }

  private void spin() {
    while (!over) Thread.onSpinWait();
  }

  @Test
  void aFiberThatHoldsTheLoopIsBlamedWithItsConnection() throws Exception {
    assertBlames("fiber \\d+", "StallTest.spin", c -> Fibers.serve(c, peer -> spin()));
  }

  @Test
  void aParkedCallbackIsBlamedWhileFibersGoOnRunning() throws Exception {
    rig.run(() ->
        Fibers.spawn(
            loop,
            () -> {
              while (!over) Thread.sleep(1);
            }));
    assertBlames("a callback", "waitAtTheGate", c -> c.handle((peer, in) -> waitAtTheGate()));
  }

  @Test
  void aParkedFiberIsNoStall() throws Exception {
    Fiber<?> parked = rig.call(() -> Fibers.spawn(loop, this::waitAtTheGate));
    Await.until("it parks", gate::hasQueuedThreads);
    Fiber<?> busy = rig.call(() -> Fibers.spawn(loop, this::spin));
    assertThat(awaitStallIn("StallTest.spin").culprit()).isEqualTo(busy.toString());
    assertThat(stalls).noneMatch(stall -> stall.culprit().equals(parked.toString()));
  }
}
