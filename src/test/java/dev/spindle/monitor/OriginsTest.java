package dev.spindle.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.fiber.Fibers;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class OriginsTest extends Watched {
  private static void boom() {
    throw new IllegalStateException("boom");
  }

  private <T> T register(Callable<T> registration) throws Exception {
    return registration.call();
  }

  private CompletableFuture<Throwable> nextFailure() throws Exception {
    CompletableFuture<Throwable> thrown = new CompletableFuture<>();
    rig.run(() -> loop.onError((problem, cause) -> thrown.complete(cause)));
    return thrown;
  }

  private void assertOrigin(String kind, Fibers.Task registration) throws Exception {
    monitor.origins(true);
    var thrown = nextFailure();
    rig.call(() ->
        register(() -> {
          registration.run();
          return null;
        }));
    assertThat(Await.result(thrown)).hasMessage("boom");
    assertThat(thrown.get().getSuppressed())
        .singleElement()
        .satisfies(origin ->
            assertThat(origin)
                .hasMessage("the " + kind + " was registered here")
                .hasStackTraceContaining("OriginsTest.register"));
  }

  @Test
  void theyAreOffAtFirst() throws Exception {
    var thrown = nextFailure();
    loop.execute(OriginsTest::boom);
    assertThat(Await.result(thrown)).hasNoSuppressedExceptions();
  }

  @Test
  void tasksTimersAndWatchesHaveThem() throws Exception {
    assertOrigin("task", () -> loop.execute(OriginsTest::boom));
    assertOrigin("task", () -> loop.defer(OriginsTest::boom));
    assertOrigin("timer", () -> loop.after(Duration.ZERO, OriginsTest::boom));
    assertOrigin("callback", () -> loop.offload(() -> 1, (result, failure) -> boom()));
    int fd = Descriptors.eventfd();
    assertOrigin("watch", () -> loop.watch(fd, Epoll.OUT, events -> boom()));
    Descriptors.close(fd);
  }

  @Test
  void datagramHandlersHaveThem() throws Exception {
    assertOrigin("handler", () -> sendToSelf(datagram -> boom()));
  }

  @Test
  void handlersRepliesAndListenersHaveThem() throws Exception {
    assertOrigin(
        "handler",
        () -> {
          Net.Pair pair = Net.pair(loop, Options.DEFAULT);
          pair.server().handle((c, in) -> boom());
          pair.client().write("x");
        });
    assertOrigin(
        "reply", () -> Net.pair(loop, Options.DEFAULT).server().offload(() -> 1, one -> boom()));
    assertOrigin(
        "listener",
        () -> Rig.connect(Net.listen(loop, Address.loopback(0), c -> boom()).address()).close());
  }

  @Test
  void fibersHaveThem() throws Exception {
    assertOrigin("fiber", () -> Fibers.spawn(loop, OriginsTest::boom));
  }
}
