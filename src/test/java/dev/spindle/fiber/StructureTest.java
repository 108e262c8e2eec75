package dev.spindle.fiber;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.OpenFile;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Spawn, join, scopes, deadlines and channels. */
class StructureTest extends OnFibers {
  private final List<String> events = new ArrayList<>();

  @Test
  void fibersStartAfterTheirSpawnerParksAndYieldInOrder() throws Exception {
    onFiber(() -> {
      List<Fiber<Void>> both = new ArrayList<>();
      for (String name : List.of("a", "b")) {
        both.add(
            Fibers.spawn(
                loop,
                () -> {
                  events.add(name + 1);
                  Fibers.yield();
                  events.add(name + 2);
                }));
      }
      events.add("spawned");
      for (Fiber<Void> each : both) each.join();
    });
    assertThat(events).containsExactly("spawned", "a1", "b1", "a2", "b2");
  }

  @Test
  void aResultReachesAThreadACallbackAndAFiberOfAnotherLoop() throws Exception {
    Fiber<Integer> answer = spawn(() -> Fibers.offload(() -> loop.isCurrent() ? 0 : 42));
    CompletableFuture<Integer> told = new CompletableFuture<>();
    rig.run(() -> loop.await(answer.result(), (value, failure) -> told.complete(value)));
    try (Rig other = new Rig()) {
      Fiber<Integer> foreign =
          other.call(() -> Fibers.spawn(other.loop(), () -> loop.isCurrent() ? 0 : answer.join()));
      assertThat(List.of(answer.join(), Await.result(told), foreign.join())).containsOnly(42);
    }
  }

  @Test
  void aFailureGoesToItsJoinerOrElseToTheLoop() throws Exception {
    Fibers.Task faulty =
        () -> {
          Fibers.sleep(BRIEF);
          throw new IOException("lost");
        };
    Throwable joined = failure(spawn(() -> Fibers.spawn(loop, faulty).join()));
    assertThat(joined).isInstanceOf(ExecutionException.class).cause().hasMessage("lost");
    assertThat(joined.getCause().getStackTrace()[0].getClassName()).isEqualTo(getClass().getName());
    assertThat(rig.reports).isEmpty();
    rig.run(() -> Fibers.spawn(loop, faulty));
    assertThat(takeReport()).isEqualTo("a fiber threw: java.io.IOException: lost");
  }

  @Test
  void callsFromTheWrongPlaceSayWhatToDo() throws Exception {
    Fiber<Void> sleeper = parked(() -> Fibers.sleep(LONG));
    assertThatThrownBy(() -> Fibers.sleep(BRIEF)).hasMessageContaining("Fibers.spawn");
    assertThatThrownBy(() -> Fibers.spawn(loop, () -> 1)).hasMessageContaining("loop.execute");
    assertThatThrownBy(() -> rig.call(sleeper::join)).hasMessageContaining("cannot wait");
    assertThat(failure(spawn(() -> Fiber.current().join()))).hasMessageContaining("itself");
    assertThat(failure(spawn(loop::close))).hasMessageContaining("call stop()");
  }

  @Test
  void anInterruptCanBeSurvivedAndACancellationCannot() throws Exception {
    Fibers.Task stubborn =
        () -> {
          events.add(catchThrowable(() -> Fibers.sleep(LONG)).getMessage());
          Fibers.sleep(BRIEF);
        };
    Fiber<Void> interrupted = parked(stubborn);
    interrupted.interrupt();
    result(interrupted);
    Fiber<Void> cancelled = parked(stubborn);
    cancelled.cancel();
    assertThat(failure(cancelled)).isInstanceOf(InterruptedException.class);
    assertThat(events).containsExactly("the fiber was interrupted", "the fiber was cancelled");
  }

  private static String lookUp(String key) throws InterruptedException {
    Fibers.sleep(BRIEF);
    return key;
  }

  private static String page() throws Exception {
    try (Scope scope = Scope.open()) {
      Fiber<String> user = scope.spawn(() -> lookUp("user"));
      Fiber<String> basket = scope.spawn(() -> lookUp("basket"));
      scope.join();
      return user.join() + " " + basket.join();
    }
  }

  @Test
  void aScopeGathersResultsUnderADeadline() throws Exception {
    onFiber(() -> {
      String page = Fibers.within(Duration.ofMinutes(1), () -> page());
      assertThat(page).isEqualTo("user basket");
    });
  }

  private void sleepUntilStopped() throws InterruptedException {
    try {
      Thread.sleep(LONG.toMillis());
    } finally {
      events.add("stopped");
    }
  }

  @Test
  void theFirstFailureInAScopeCancelsTheRest() throws Exception {
    Fiber<Void> parent =
        spawn(() -> {
          try (Scope scope = Scope.open()) {
            scope.spawn(this::sleepUntilStopped);
            scope.spawn(() -> Integer.parseInt("first"));
            scope.spawn(() -> Integer.parseInt("second"));
            scope.join();
          }
        });
    Throwable first = failure(parent).getCause();
    assertThat(first).hasMessageContaining("first");
    assertThat(first.getSuppressed()).singleElement().asString().contains("second");
    assertThat(events).containsExactly("stopped");
  }

  @Test
  void aScopeThatIsNotJoinedReportsItsFailure() throws Exception {
    onFiber(() -> {
      try (Scope scope = Scope.open()) {
        scope.spawn(() -> Integer.parseInt("unseen"));
      }
    });
    assertThat(takeReport()).contains("unseen");
  }

  @Test
  void aDeadlineEndsAScopeAndItsFibersAndThenTheFiberGoesOn() throws Exception {
    Fibers.Task slow =
        () -> {
          try (Scope scope = Scope.open()) {
            scope.spawn(this::sleepUntilStopped);
            scope.join();
          }
        };
    onFiber(() -> {
      assertThatThrownBy(() -> Fibers.within(BRIEF, slow))
          .isInstanceOf(TimeoutException.class)
          .hasMessage("not done within 5 ms");
      assertThat(events).containsExactly("stopped");
      assertThatThrownBy(() -> Fibers.within(BRIEF, this::sleepUntilStopped))
          .isInstanceOf(TimeoutException.class);
      Thread.sleep(1);
      Fibers.sleep(BRIEF);
    });
  }

  @Test
  void anOuterDeadlineIsNotTakenForAnInnerOne() throws Exception {
    Fibers.Task retryForEver =
        () -> {
          while (true) {
            try {
              Fibers.within(Duration.ZERO, () -> Fibers.sleep(LONG));
            } catch (TimeoutException e) {
              events.add("retry");
            }
          }
        };
    assertThat(failure(spawn(() -> Fibers.within(BRIEF, retryForEver))))
        .hasMessage("not done within 5 ms");
  }

  @Test
  void aChannelHoldsItsSenderBackAndDrainsAfterClosing() throws Exception {
    Channel<Integer> channel = new Channel<>(loop, 3);
    List<Integer> sent = new ArrayList<>();
    parked(() -> {
      try (channel) {
        for (int i = 0; i < 1000; sent.add(i++)) channel.send(i);
      }
    });
    assertThat(rig.call(sent::size)).isEqualTo(3);
    assertThat(rig.call(() -> channel.trySend(-1))).isFalse();
    List<Integer> received = new ArrayList<>();
    onFiber(() -> {
      for (Integer item; (item = channel.receive()) != null; ) received.add(item);
    });
    assertThat(received).isEqualTo(IntStream.range(0, 1000).boxed().toList());
  }

  @Test
  void aChannelSkipsACancelledReceiverAndClosingWakesTheRest() throws Exception {
    Channel<String> empty = new Channel<>(loop, 1);
    Fiber<Void> cancelled = parked(empty::receive);
    Fiber<Void> second = parked(() -> events.add(empty.receive()));
    Fiber<Void> third = parked(() -> events.add(empty.receive()));
    cancelled.cancel();
    failure(cancelled);
    rig.run(() -> empty.trySend("item"));
    rig.run(empty::close);
    result(second);
    result(third);
    assertThat(events).containsExactly("item", null);

    Channel<String> full = new Channel<>(loop, 1);
    rig.run(() -> full.trySend("kept"));
    Fiber<Void> sender = parked(() -> full.send("refused"));
    rig.run(full::close);
    assertThat(failure(sender)).hasMessage("the channel is closed");
    assertThat(rig.call(full::tryReceive)).isEqualTo("kept");
  }

  @Test
  void aFiberWaitsForAnyDescriptorAgainAfterATimeout() throws Exception {
    int fd = Descriptors.eventfd();
    try {
      Fiber<Integer> late =
          spawn(() -> Fibers.within(BRIEF, () -> Fibers.awaitReady(fd, Epoll.IN)));
      assertThat(failure(late)).isInstanceOf(TimeoutException.class);
      Fiber<Integer> waiter = spawn(() -> Fibers.awaitReady(fd, Epoll.IN));
      awaitParked(waiter.thread);
      Descriptors.increment(fd);
      assertThat(result(waiter)).isEqualTo(Epoll.IN);
    } finally {
      Descriptors.close(fd);
    }
  }

  @Test
  void aFileThatIsOpenedForAnInterruptedFiberIsClosed() throws Exception {
    CompletableFuture<OpenFile> opened = new CompletableFuture<>();
    CompletableFuture<Boolean> mayReturn = new CompletableFuture<>();
    Callable<OpenFile> job =
        () -> {
          opened.complete(OpenFile.open("pom.xml"));
          Await.result(mayReturn);
          return opened.join();
        };
    Fiber<OpenFile> fiber = spawn(() -> Fibers.offload(job));
    OpenFile file = Await.result(opened);
    fiber.interrupt();
    assertThat(failure(fiber)).isInstanceOf(InterruptedException.class);
    mayReturn.complete(true);
    Await.until("the file is closed", () -> !file.isOpen());
  }

  @Test
  void aProxiedClientThatArrivesAfterItsListenerClosedIsResetQuietly() throws Exception {
    Options proxied = Options.DEFAULT.proxyProtocol(true);
    var listener = rig.call(() -> BlockingListener.open(loop, Address.loopback(0), proxied));
    byte[] header = "PROXY UNKNOWN\r\n".getBytes(UTF_8);
    try (Socket late = Rig.connect(listener.address());
        Socket prompt = Rig.connect(listener.address())) {
      prompt.getOutputStream().write(header);
      result(spawn(listener::accept));
      rig.run(listener::close);
      late.getOutputStream().write(header);
      assertThatThrownBy(() -> late.getInputStream().read()).hasMessageContaining("reset");
    }
  }
}
