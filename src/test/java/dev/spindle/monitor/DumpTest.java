package dev.spindle.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.fiber.Fibers;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class DumpTest extends Watched {
  private static final Duration HOUR = Duration.ofHours(1);

  @Test
  void aDeafClientStandsOutAmongTenThousandConnections() throws Exception {
    rig.run(() -> {
      for (int i = 0; i < 5000; i++) {
        Net.pair(loop, Options.DEFAULT);
        loop.after(HOUR, () -> {});
      }
    });
    try (Socket deaf = Rig.connect(rig.listen(c -> c.handle(Connection::write)).address())) {
      Rig.inBackground(() -> {
        for (int i = 0; i < 256; i++) deaf.getOutputStream().write(new byte[1 << 20]);
        return null;
      });
      String expected =
          "(?s).*connections: 10001, 1 suspended, \\d+ bytes queued\n    127.0.0.1:"
              + deaf.getLocalPort()
              + " \\(descriptor \\d+\\): open, \\d+ bytes queued, \\d+ unread, suspended by its own"
              + " full output\n.*and 9901 more\n";
      Await.until("it is suspended", () -> monitor.dump().matches(expected));
      assertThat(monitor.dump().lines().count()).isLessThan(200);
    }
  }

  @Test
  void eachReasonForHoldingInputIsNamedWhileTheLoopIsBlocked() throws Exception {
    rig.run(() -> {
      Net.Pair pair = Net.pair(loop, Options.DEFAULT);
      pair.client().pause();
      pair.server().await(new CompletableFuture<>(), result -> {});
      loop.every(HOUR, () -> {});
      Thread.currentThread().setName("two\nlines\u2028");
    });
    loop.execute(this::waitAtTheGate);
    Await.until("it blocks", gate::hasQueuedThreads);
    assertThat(monitor.dump())
        .startsWith("loop 'two?lines?': running a callback\n")
        .contains("Watched.waitAtTheGate", "unread, paused\n", "suspended by an awaited reply\n")
        .containsPattern("in \\d+ ms, every 3600000.0 ms: dev.spindle.monitor.DumpTest");
  }

  @Test
  void aProxysSourceNamesTheTargetThatHoldsItBack() throws Exception {
    var server =
        rig.listen(c -> {
          Connection deaf = Net.pair(loop, Options.DEFAULT).client();
          c.handle((peer, in) -> {
            while (deaf.isWritable()) deaf.write(new byte[65536]);
          });
        });
    try (Socket client = Rig.connect(server.address())) {
      client.getOutputStream().write(1);
      Await.until(
          "it is suspended",
          () -> monitor.dump().contains("suspended by the full output of the connection with"));
    }
  }

  @Test
  void theOddFiberComesBeforeTheCrowd() throws Exception {
    rig.run(() -> {
      for (int i = 0; i < 1000; i++) Fibers.spawn(loop, () -> Fibers.sleep(HOUR));
      Fibers.spawn(loop, this::waitAtTheGate);
    });
    Await.until("all have parked", gate::hasQueuedThreads);
    for (String dump : new String[] {rig.call(monitor::dump), monitor.dump()}) {
      assertThat(dump)
          .containsSubsequence(
              "fibers: 1001",
              "WAITING",
              "waitAtTheGate",
              "and 997 with this stack",
              "Fibers.sleep");
    }
  }

  @Test
  void dumpingFromOutsideDoesNotDisturbBusyFibers() throws Exception {
    Runnable churn =
        () -> {
          Net.Pair pair = Net.pair(loop, Options.DEFAULT);
          pair.client().handle((c, in) -> c.close());
          Fibers.serve(
              pair.server(),
              peer -> {
                for (int i = 0; i < 20; i++) Fibers.yield();
                peer.write("done");
              });
        };
    for (int i = 0; i < 1000; i++) {
      loop.execute(churn);
      if (i % 5 == 0) assertThat(monitor.dump()).startsWith("loop");
    }
    Await.until("all have closed", () -> monitor.counters().cleanCloses() == 2000);
    assertThat(rig.reports).isEmpty();
  }
}
