package dev.spindle.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.Probes;
import dev.spindle.net.Connection;
import dev.spindle.net.Listener;
import dev.spindle.net.Net;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.SysException;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LoopTest {
  private final List<Object> seen = new ArrayList<>();

  private static int readable() throws SysException {
    int fd = Descriptors.eventfd();
    Descriptors.increment(fd);
    return fd;
  }

  @Test
  void aNewDescriptorGetsNoEventOfTheOneWhoseNumberItTook() throws Exception {
    int[] fds = {readable(), readable()};
    try (Loop loop = Loop.open()) {
      Watch[] watches = new Watch[2];
      for (int i = 0; i < 2; i++) {
        int other = 1 - i;
        watches[i] =
            loop.watch(
                fds[i],
                Epoll.IN,
                events -> {
                  seen.add("old");
                  // The number is watched anew, for an event that never comes.
                  watches[other].close();
                  loop.watch(fds[other], Epoll.PRI, stale -> seen.add("new"));
                });
      }
      loop.step();
      assertThat(seen).containsExactly("old");
    } finally {
      for (int fd : fds) Descriptors.close(fd);
    }
  }

  @Test
  void aWatchGetsRawBitsAndAOneShotIsArmedAgainByModify() throws Exception {
    int fd = readable();
    try (Loop loop = Loop.open();
        Watch watch = loop.watch(fd, Epoll.IN | Epoll.ONESHOT, seen::add)) {
      loop.step();
      loop.step();
      watch.modify(Epoll.IN | Epoll.OUT | Epoll.ONESHOT);
      loop.step();
      assertThat(seen).containsExactly(Epoll.IN, Epoll.IN | Epoll.OUT);
    } finally {
      Descriptors.close(fd);
    }
  }

  @Test
  void aThrowingCallbackOrReporterNeverEndsTheLoop() throws Exception {
    int fd = readable();
    try (Loop loop = Loop.open()) {
      loop.onError((problem, cause) -> {
        seen.add(cause.getMessage());
        if (seen.size() == 1) throw new NoClassDefFoundError("thrown by the test");
      });
      loop.watch(
          fd,
          Epoll.IN,
          events -> {
            throw new IOException("watch");
          });
      loop.after(
          Duration.ZERO,
          () -> {
            throw new StackOverflowError("timer");
          });
      loop.execute(() -> {
        throw new IllegalStateException("task");
      });
      loop.step();
      loop.step();
      assertThat(seen).containsExactly("watch", "timer", "task");
    } finally {
      Descriptors.close(fd);
    }
  }

  @Test
  void noWakeUpIsLost() throws Exception {
    try (Rig rig = new Rig()) {
      Semaphore done = new Semaphore(0);
      for (int i = 0; i < 100_000; i++) {
        rig.loop().execute(done::release);
        // Spinning lands the next task just as the loop is falling asleep.
        for (int spins = 0; spins < 200 && done.availablePermits() == 0; spins++) {
          Thread.onSpinWait();
        }
        assertThat(done.tryAcquire(Await.PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
      }
    }
  }

  @Test
  void tasksFromEachThreadRunInOrder() throws Exception {
    int[] next = new int[3];
    try (Rig rig = new Rig()) {
      List<Future<?>> producers = new ArrayList<>();
      for (int p = 0; p < next.length; p++) {
        int id = p;
        producers.add(
            Rig.inBackground(() -> {
              IntStream.range(0, 50_000)
                  .forEach(i -> rig.loop().execute(() -> next[id] += next[id] == i ? 1 : 0));
              return null;
            }));
      }
      for (Future<?> producer : producers) Await.result(producer);
    }
    assertThat(next).containsOnly(50_000);
  }

  @Test
  void closingRunsAHalfDoneBatchBeforeTheTasksThatCameLater() throws Exception {
    List<Integer> ran = new ArrayList<>();
    List<Integer> given = IntStream.range(0, 10_000).boxed().toList();
    try (Loop loop = Loop.open()) {
      given.subList(0, 9_000).forEach(each -> loop.execute(() -> ran.add(each)));
      loop.step();
      assertThat(ran).hasSizeBetween(1, 8_999);
      given.subList(9_000, 10_000).forEach(each -> loop.execute(() -> ran.add(each)));
    }
    assertThat(ran).isEqualTo(given);
  }

  @Test
  void executeRacingWithCloseWritesToNoOtherFileAndLosesNoTask(@TempDir Path folder)
      throws Exception {
    File bystander = folder.resolve("bystander").toFile();
    for (int round = 0; round < 100; round++) {
      AtomicInteger owed = new AtomicInteger();
      LoopGroup group = LoopGroup.start(1);
      Loop loop = group.loops().get(0);
      CountDownLatch begun = new CountDownLatch(1);
      Future<?> producer =
          Rig.inBackground(() -> {
            for (; ; Thread.yield()) {
              loop.execute(owed::decrementAndGet);
              owed.incrementAndGet();
              begun.countDown();
            }
          });
      begun.await();
      group.stop();
      do {
        try (RandomAccessFile file = new RandomAccessFile(bystander, "rw")) {
          Thread.yield();
          assertThat(file.length()).isZero();
        }
      } while (!producer.isDone());
      group.close();
      assertThatThrownBy(producer::get).hasCauseInstanceOf(RejectedExecutionException.class);
      assertThat(owed).hasValue(0);
    }
  }

  @Test
  void workThatRepostsItselfLetsInputThrough() throws Exception {
    try (Rig rig = new Rig()) {
      Loop loop = rig.loop();
      Runnable[] again = new Runnable[3];
      again[0] = () -> loop.execute(again[0]);
      again[1] = () -> loop.after(Duration.ZERO, again[1]);
      again[2] = () -> loop.defer(again[2]);
      for (Runnable each : again) rig.run(each);
      Probes.assertEchoes(rig.listen(c -> c.handle(Connection::write)).address());
      assertThat(rig.reports).isEmpty();
    }
  }

  @Test
  void aSpinningLoopStillHearsTasksTimersAndStop() throws Exception {
    try (Rig rig = new Rig()) {
      rig.run(() -> rig.loop().spin(Duration.ofHours(1)));
      CompletableFuture<String> fired = new CompletableFuture<>();
      rig.run(() -> rig.loop().after(Duration.ofMillis(5), () -> fired.complete("fired")));
      assertThat(Await.result(fired)).isEqualTo("fired");
      Probes.assertEchoes(rig.listen(c -> c.handle(Connection::write)).address());
    }
  }

  @Test
  void aStoppedLoopRunsAgainAndAClosedOneRefusesWork() throws Exception {
    Loop loop = Loop.open();
    loop.onError((problem, cause) -> seen.add(cause.getMessage()));
    loop.stop();
    loop.run();
    loop.execute(loop::close);
    loop.execute(loop::stop);
    loop.run();
    assertThat(seen).singleElement().asString().contains("call stop()");
    assertThatThrownBy(
            () -> Await.result(Rig.inBackground(() -> loop.after(Duration.ZERO, () -> {}))))
        .hasMessageContaining("loop.execute");
    loop.execute(() -> seen.add("last"));
    loop.close();
    loop.close();
    loop.stop();
    assertThat(seen).endsWith("last");
    assertThatThrownBy(() -> loop.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);
    assertThatThrownBy(loop::step).hasMessageContaining("closed");
    assertThatThrownBy(() -> loop.after(Duration.ZERO, () -> {})).hasMessageContaining("closed");
  }

  @Test
  void closingLeavesNoDescriptorAndNoThread() throws Exception {
    Map<Integer, String> before = Probes.descriptors();
    List<Thread> threads = new CopyOnWriteArrayList<>();
    try (LoopGroup group = LoopGroup.start(3, loop -> threads.add(Thread.currentThread()));
        Loop loop = Loop.open()) {
      Listener listener = Net.listen(group, Address.loopback(0), c -> c.handle(Connection::write));
      for (int i = 0; i < 6; i++) Net.connect(loop, listener.address());
      Await.stepUntil(loop, "all are accepted", () -> listener.connections() == 6);
      Net.connect(loop, listener.address()).write("still connecting");
    }
    assertThat(threads).hasSize(3).noneMatch(Thread::isAlive);
    assertThat(before).containsAllEntriesOf(Probes.descriptors());
  }

  @Test
  void aGroupThatFailsToStartLeavesNothing() throws Exception {
    Map<Integer, String> before = Probes.descriptors();
    List<Thread> threads = new CopyOnWriteArrayList<>();
    assertThatThrownBy(() ->
            LoopGroup.start(
                3,
                loop -> {
                  threads.add(Thread.currentThread());
                  if (threads.size() == 2) throw new IllegalStateException("set-up failed");
                }))
        .hasMessage("set-up failed");
    assertThat(threads).hasSize(2).noneMatch(Thread::isAlive);
    assertThat(before).containsAllEntriesOf(Probes.descriptors());
  }

  @Test
  void offloadedWorkCompletesOnTheLoopWithItsOwnException() throws Exception {
    try (Loop loop = Loop.open()) {
      IOException thrown = new IOException("disk");
      loop.offload(
          loop::isCurrent, (result, failure) -> seen.add(List.of(result, loop.isCurrent())));
      loop.offload(
          () -> {
            throw thrown;
          },
          (result, failure) -> seen.add(failure));
      loop.await(
          CompletableFuture.failedFuture(thrown).thenApply(x -> x),
          (result, failure) -> seen.add(failure));
      assertThat(seen).isEmpty();
      Await.stepUntil(loop, "all complete", () -> seen.size() == 3);
      assertThat(seen).containsExactlyInAnyOrder(List.of(false, true), thrown, thrown);
    }
  }

  @Test
  void anAwaitThatOutlivesItsLoopIsCancelledOnce() throws Exception {
    CompletableFuture<String> late = new CompletableFuture<>();
    try (Loop loop = Loop.open()) {
      loop.await(late, (result, failure) -> seen.add(failure));
      assertThatThrownBy(() -> loop.await(null, (result, failure) -> seen.add("never")))
          .isInstanceOf(NullPointerException.class);
    }
    late.complete("late");
    assertThat(seen).singleElement().isInstanceOf(CancellationException.class);
  }

  @Test
  void aFullPoolRefusesClearlyAndRecovers() throws Exception {
    Workers workers = new Workers("small", 1, 1);
    CompletableFuture<String> gate = new CompletableFuture<>();
    workers.submit(gate::get);
    Future<String> waiting = workers.submit(() -> "waited");
    assertThatThrownBy(workers.submit(() -> "refused")::join)
        .hasCauseInstanceOf(RejectedExecutionException.class)
        .hasMessageContaining("the pool 'small' is full");
    gate.complete("");
    assertThat(Await.result(waiting)).isEqualTo("waited");
    assertThat(Await.result(workers.submit(() -> "again"))).isEqualTo("again");
  }

  @Test
  void aStepReturnsAfterItsWaitHoweverLongTheSpin() throws Exception {
    Callable<Long> steps =
        () -> {
          try (Loop loop = Loop.open()) {
            loop.spin(Duration.ofHours(1));
            loop.after(Duration.ofHours(2), () -> {});
            loop.step();
            loop.step(Duration.ofMillis(1));
            return loop.turns();
          }
        };
    assertThat(Await.result(Rig.inBackground(steps))).isEqualTo(2);
  }
}
