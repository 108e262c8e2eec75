package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.sys.Address;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Running, stepping and closing a loop that has fibers. */
class LoopLifeTest extends OnFibers {
  @Test
  void aSteppedLoopSleepsByItsOwnClock() throws Exception {
    AtomicLong clock = new AtomicLong();
    try (Loop stepped = Loop.open(clock::get)) {
      Fiber<Void> sleeper = Fibers.spawn(stepped, () -> Fibers.sleep(LONG));
      stepped.step(LONG);
      clock.set(LONG.toNanos() - 1);
      stepped.step();
      assertThat(sleeper.isDone()).isFalse();
      clock.incrementAndGet();
      stepped.step();
      assertThat(sleeper.isDone()).isTrue();
    }
  }

  @Test
  void aFiberStopsItsLoopAndGoesOnInTheNextRun() throws Exception {
    List<Integer> runs = new ArrayList<>();
    try (Loop own = Loop.open()) {
      Fibers.spawn(
          own,
          () -> {
            for (int i = 0; ; i++) {
              runs.add(i);
              own.stop();
              Fibers.sleep(Duration.ZERO);
            }
          });
      Thread.currentThread().interrupt();
      own.run();
      assertThat(Thread.interrupted()).isTrue();
      own.run();
    }
    assertThat(runs).containsExactly(0, 1);
  }

  @Test
  void closingWakesEveryKindOfWaiterAndLetsItUnwind() throws Exception {
    var listener = rig.call(() -> BlockingListener.open(loop, Address.loopback(0)));
    Fiber<Void> sleeper = parked(() -> Fibers.sleep(LONG));
    Fiber<Void> foreign = parked(new CountDownLatch(1)::await);
    List<Fiber<Void>> ours =
        List.of(
            sleeper,
            parked(sleeper::join),
            parked(new Channel<>(loop, 1)::receive),
            parked(listener::accept),
            parked(() -> Fibers.within(LONG, () -> Fibers.sleep(LONG))),
            parked(() -> {
              try (Scope scope = Scope.open()) {
                scope.spawn(() -> Fibers.sleep(LONG));
                scope.join();
              }
            }));
    rig.close();
    assertThat(ours).allMatch(Fiber::isDone);
    for (Fiber<Void> each : ours) assertThat(failure(each)).hasMessage("the loop closed");
    assertThat(failure(foreign)).isInstanceOf(InterruptedException.class);
  }

  @Test
  void aFirstFiberThatALastTaskSpawnsStillRuns() throws Exception {
    List<Fiber<Integer>> spawned = new ArrayList<>();
    Loop own = Loop.open();
    own.execute(() -> spawned.add(Fibers.spawn(own, () -> 7)));
    own.close();
    assertThat(spawned.get(0).join()).isEqualTo(7);
    assertThatThrownBy(() -> Fibers.spawn(own, () -> 1)).hasMessage("the loop is closed");
  }

  @Test
  void aLoopOnAVirtualThreadRefusesFibers() throws Exception {
    Fiber<Void> nested =
        spawn(() -> {
          try (Loop inner = Loop.open()) {
            Fibers.spawn(inner, () -> 1);
          }
        });
    assertThat(failure(nested)).hasMessageContaining("open it on a platform thread");
  }

  @Test
  void aLoopWithoutFibersLoadsNoneOfTheirClasses() throws Exception {
    try (Child server =
        Child.java("-verbose:class", "dev.spindle.tools.examples.EchoServer", "0")) {
      server.awaitOutput("listening on ");
      ping(Address.parse(server.awaitOutput("(127\\.0\\.0\\.1:\\d+)").group(1)));
      Await.until("the log is written", () -> server.out().contains("dev.spindle.net.Inbound"));
      assertThat(server.out()).doesNotContain("dev.spindle.fiber");
    }
  }
}
