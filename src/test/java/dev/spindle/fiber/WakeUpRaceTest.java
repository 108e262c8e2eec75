package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The ways to end a wait, against each other. Whichever wins, nothing is lost or done twice. */
class WakeUpRaceTest extends OnFibers {
  private static final Duration INSTANT = Duration.ofNanos(30_000);

  private final Random random = new Random(1);

  /** Interrupts and needlessly unparks fibers from this thread, until they have all ended. */
  private void pester(Fiber<?>... fibers) throws Exception {
    long start = System.nanoTime();
    for (Fiber<?> awaited : fibers) {
      while (!awaited.isDone() && System.nanoTime() - start < Await.PATIENCE.toNanos()) {
        Fiber<?> victim = fibers[random.nextInt(fibers.length)];
        if (random.nextBoolean()) victim.interrupt();
        else LockSupport.unpark(victim.thread);
        LockSupport.parkNanos(1);
      }
    }
    for (Fiber<?> fiber : fibers) result(fiber);
  }

  /** Makes a call under a deadline that is about to pass, again and again until it completes. */
  private static void insist(Fibers.Task call) throws Exception {
    for (; ; ) {
      try {
        Fibers.within(INSTANT, call);
        return;
      } catch (InterruptedException | InterruptedIOException | TimeoutException e) {
        Thread.interrupted();
      }
    }
  }

  @Test
  void aChannelLosesAndRepeatsNothingUnderInterruptsAndDeadlines() throws Exception {
    List<Integer> items = IntStream.range(0, 20_000).boxed().toList();
    List<Integer> received = new ArrayList<>();
    Channel<Integer> channel = new Channel<>(loop, 1);
    Fibers.Task receiver =
        () -> {
          while (received.size() < items.size()) {
            insist(() -> received.add(channel.receive()));
          }
        };
    Fibers.Task sender =
        () -> {
          for (Integer item : items) insist(() -> channel.send(item));
          channel.close();
        };
    pester(spawn(receiver), spawn(receiver), spawn(sender));
    assertThat(received.stream().filter(item -> item != null).sorted().toList()).isEqualTo(items);
  }

  @Test
  void aReadLosesNoByteUnderInterruptsDeadlinesAndTimeouts() throws Exception {
    byte[] sent = Rig.randomBytes(30_000);
    ByteArrayOutputStream received = new ByteArrayOutputStream();
    CompletableFuture<BlockingConnection> accepted = new CompletableFuture<>();
    var listener = rig.listen(c -> accepted.complete(BlockingConnection.of(c)));
    try (Socket client = Rig.connect(listener.address())) {
      BlockingConnection peer = Await.result(accepted);
      peer.readTimeout(INSTANT);
      Rig.inBackground(() -> {
        for (int at = 0; at < sent.length; at += 30, LockSupport.parkNanos(1)) {
          client.getOutputStream().write(sent, at, 30);
        }
        return null;
      });
      byte[] piece = new byte[20];
      Fibers.Task reader =
          () -> {
            while (received.size() < sent.length) {
              insist(() -> received.write(piece, 0, peer.read(piece)));
            }
          };
      pester(spawn(reader));
    }
    assertThat(received.toByteArray()).isEqualTo(sent);
  }

  @Test
  void aCancelThatRacesWithADeadlineAndAnInterruptIsNeverLost() throws Exception {
    for (int round = 0; round < 300; round++) {
      AtomicInteger waits = new AtomicInteger();
      Fiber<Void> fiber =
          spawn(() -> {
            for (; ; waits.incrementAndGet()) {
              try {
                // The JDK's own wait hears of a cancellation only through the interrupt status.
                Fibers.within(INSTANT, () -> Thread.sleep(LONG.toMillis()));
              } catch (TimeoutException _) {
                // The deadline won.
              }
            }
          });
      for (int wanted = random.nextInt(3); waits.get() < wanted; ) Thread.yield();
      fiber.cancel();
      assertThat(failure(fiber)).isInstanceOf(InterruptedException.class);
    }
  }

  @Test
  void everyBlockedCallEndsWhenDataCloseCancelAndTheLoopsEndComeTogether() throws Exception {
    for (int round = 0; round < 100; round++) {
      try (Rig own = new Rig()) {
        var pair = own.call(() -> Net.pair(own.loop(), Options.DEFAULT));
        BlockingConnection near = own.call(() -> BlockingConnection.of(pair.server()));
        Fibers.Task read = () -> ignoringFailure(() -> near.inputStream().readAllBytes());
        Fibers.Task write = () -> ignoringFailure(() -> near.write(new byte[300_000]));
        // One waits on the connection's own loop, one on another loop, and one on a plain thread.
        Fiber<Void> reader = own.call(() -> Fibers.spawn(own.loop(), read));
        Fiber<Void> writer = spawn(write);
        Future<?> watcher =
            Rig.inBackground(Fibers.callable(() -> ignoringFailure(near::awaitClosed)));
        List<Runnable> blows =
            new ArrayList<>(
                List.of(
                    reader::cancel,
                    writer::interrupt,
                    near::close,
                    near::abort,
                    () -> Wait.runOn(own.loop(), () -> pair.client().write("data")),
                    own.loop()::stop));
        Collections.shuffle(blows, random);
        CyclicBarrier together = new CyclicBarrier(2);
        Future<?> rival = Rig.inBackground(() -> strike(together, blows.subList(0, 3)));
        strike(together, blows.subList(3, 6));
        Await.result(rival);
        result(reader);
        result(writer);
        Await.result(watcher);
        assertThat(own.reports).isEmpty();
      }
    }
  }

  private static Void strike(CyclicBarrier together, List<Runnable> blows) throws Exception {
    together.await();
    blows.forEach(Runnable::run);
    return null;
  }

  private static void ignoringFailure(Fibers.Task call) throws Exception {
    try {
      call.run();
    } catch (IOException _) {
      // Any of the blows may be the cause. Another exception, or none and no return, is a fault.
    }
  }
}
