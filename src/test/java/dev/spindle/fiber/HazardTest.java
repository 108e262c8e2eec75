package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.codec.Decoder;
import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.ByteArrayOutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.Test;

/** The ways in which running virtual threads on a loop could deadlock or lose data. */
class HazardTest extends OnFibers {
  private final ReentrantLock lock = new ReentrantLock(true);
  private int count;

  private void countUnderLock() {
    lock.lock();
    count++;
    lock.unlock();
  }

  private void awaitQueue(int length) throws Exception {
    Await.until(length + " wait for the lock", () -> lock.getQueueLength() == length);
  }

  @Test
  void aCallbackQueuesForALockBehindAFiber() throws Exception {
    for (int round = 0; round < 50; round++) {
      lock.lock();
      spawn(this::countUnderLock);
      awaitQueue(1);
      loop.execute(this::countUnderLock);
      awaitQueue(2);
      lock.unlock();
      assertThat(rig.call(() -> count)).isEqualTo(2 * round + 2);
    }
  }

  /** Runs a step this often on each of four fibers, on callbacks and on another thread, at once. */
  private void fromEverywhere(int times, Runnable step) throws Exception {
    List<Fiber<Void>> fibers = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      fibers.add(
          spawn(() -> {
            for (int done = 0; done < times; done++) {
              step.run();
              Fibers.yield();
            }
          }));
    }
    for (int done = 0; done < times; done++) {
      loop.execute(step);
      step.run();
    }
    for (Fiber<Void> each : fibers) result(each);
    rig.run(() -> {});
  }

  @Test
  void fibersCallbacksAndAThreadShareALock() throws Exception {
    fromEverywhere(10_000, this::countUnderLock);
    assertThat(count).isEqualTo(60_000);
  }

  @Test
  void fibersCallbacksAndAThreadShareALogger() throws Exception {
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    StreamHandler handler = new StreamHandler(log, new SimpleFormatter());
    Logger logger = Logger.getAnonymousLogger();
    logger.setUseParentHandlers(false);
    logger.addHandler(handler);
    fromEverywhere(1000, () -> logger.info("logged"));
    handler.flush();
    assertThat(log.toString().lines().filter(line -> line.endsWith("logged"))).hasSize(6000);
  }

  @Test
  void aParkedCallbackKeepsItsInputWhileFibersDoIo() throws Exception {
    CountDownLatch go = new CountDownLatch(1);
    CountDownLatch written = new CountDownLatch(1);
    Address busy =
        serve(peer -> {
          peer.write("a");
          go.await();
          peer.readTimeout(LONG);
          peer.write("b".repeat(1000));
          written.countDown();
          peer.transferTo(peer);
        });
    Address parking =
        rig.listen(c ->
                c.handle((connection, in) -> {
                  go.countDown();
                  written.await();
                  connection.write(in);
                }))
            .address();
    try (Socket other = Rig.connect(busy)) {
      assertThat(other.getInputStream().read()).isEqualTo('a');
      other.getOutputStream().write("theirs".getBytes());
      assertThat(exchange(parking, "mine")).isEqualTo("mine");
      assertThat(other.getInputStream().readNBytes(1006)).asString().endsWith("btheirs");
    }
  }

  @Test
  void anInterruptWhileTheLoopIsParkedInADecoderLosesNoMessage() throws Exception {
    Decoder<Byte> logging =
        in -> {
          countUnderLock();
          return in.readByte();
        };
    CompletableFuture<Fiber<?>> reader = new CompletableFuture<>();
    Address server =
        serve(peer -> {
          reader.complete(Fiber.current());
          byte message = peer.read(logging);
          peer.write(message + " " + Thread.interrupted());
        });
    try (Socket client = Rig.connect(server)) {
      awaitParked(Await.result(reader).thread);
      lock.lock();
      client.getOutputStream().write(7);
      awaitQueue(1);
      reader.get().interrupt();
      Await.until("the fiber has seen it", () -> !reader.get().thread.isInterrupted());
      lock.unlock();
      assertThat(client.getInputStream().readAllBytes()).asString().isEqualTo("7 true");
    }
  }

  @Test
  void aFiberThatIsWokenAfterItsLoopClosedFinishesAndFreesItsLock() throws Exception {
    lock.lock();
    Fiber<Void> straggler =
        parked(() -> {
          countUnderLock();
          Fibers.sleep(BRIEF);
        });
    rig.close();
    assertThat(takeReport()).contains("1 fibers did not end");
    lock.unlock();
    countUnderLock();
    assertThat(count).isEqualTo(2);
    assertThat(failure(straggler)).hasMessage("the loop closed");
  }

  @Test
  void wakeUpsThatRaceWithClosingAreNeverLost() throws Exception {
    for (int round = 0; round < 200; round++) {
      Semaphore wake = new Semaphore(0);
      CountDownLatch finished = new CountDownLatch(1);
      Runnable sleeper =
          () -> {
            wake.acquireUninterruptibly(20);
            finished.countDown();
          };
      try (Loop own = Loop.open()) {
        // A thread that a fiber starts has the loop's scheduler, and closing does not wait for it.
        Fibers.spawn(own, () -> Thread.startVirtualThread(sleeper));
        own.step();
        Rig.inBackground(() -> {
          for (int i = 0; i < 20; i++, Thread.yield()) wake.release();
          return null;
        });
      }
      finished.await();
      assertThat(wake.availablePermits()).isZero();
    }
  }

  @Test
  void millionsOfShortLivedFibersOnTwoLoopsAllEnd() throws Exception {
    try (Rig other = new Rig()) {
      Fiber<Integer> there = other.call(() -> Fibers.spawn(other.loop(), HazardTest::churn));
      assertThat(result(spawn(HazardTest::churn)) + result(there)).isEqualTo(2_000_000);
    }
  }

  private static int churn() throws Exception {
    int[] ended = {0};
    for (int round = 0; round < 50_000; round++) {
      try (Scope scope = Scope.open()) {
        for (int i = 0; i < 20; i++) scope.spawn(() -> ended[0]++);
        scope.join();
      }
    }
    return ended[0];
  }

  @Test
  void theJdksPollersDoNotLandOnALoopWhoseFiberFirstUsesThem() throws Exception {
    try (Child child = Child.java(FirstToPoll.class.getName())) {
      assertThat(child.succeed()).isEqualTo("read 100 times\n");
    }
  }

  /** Has a fiber wait on a socket first, and then needs the pollers while that loop is stopped. */
  static final class FirstToPoll {
    public static void main(String[] args) throws Exception {
      try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
          Socket near = new Socket(server.getInetAddress(), server.getLocalPort());
          Socket far = server.accept();
          Loop own = Loop.open()) {
        Fiber<Integer> first = Fibers.spawn(own, () -> near.getInputStream().read());
        Await.stepUntil(own, "it parks", () -> first.thread.getState() == Thread.State.WAITING);
        far.getOutputStream().write(1);
        Await.stepUntil(own, "it has read", first::isDone);
        for (int i = 0; i < 100; i++) {
          var read = new FutureTask<>(() -> near.getInputStream().read());
          awaitParked(Thread.startVirtualThread(read));
          far.getOutputStream().write(1);
          Await.result(read);
        }
        System.out.println("read 100 times");
      }
    }
  }
}
