package dev.spindle.loop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.loop.hook.Driver;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.Memory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Two races of waking a loop, each forced into its worst order, which a stress may never meet. */
class WakeUpTest {
  @Test
  void aTaskThatComesAsTheLoopFallsAsleepIsRun() throws Exception {
    try (Loop loop = Loop.open()) {
      Latecomer latecomer = loop.local(Latecomer.class, Latecomer::new);
      CompletableFuture<Void> overslept = new CompletableFuture<>();
      loop.after(Duration.ofSeconds(45), () -> overslept.complete(null));
      loop.run();
      assertThat(latecomer.posted).isTrue();
      assertThat(overslept).isNotDone();
    }
  }

  /** The loop asks its driver for work last, when it has already found that it has no tasks. */
  private static final class Latecomer implements Driver {
    private final Loop loop;
    boolean posted;

    Latecomer(Loop loop) {
      this.loop = loop;
    }

    @Override
    public boolean hasWork() {
      if (!posted) loop.execute(loop::stop);
      posted = true;
      return false;
    }

    @Override
    public void drive(Runnable work) {
      work.run();
    }

    @Override
    public boolean isCurrent() {
      return false;
    }

    @Override
    public void attach(Runnable wake) {}

    @Override
    public void runReady() {}

    @Override
    public void close() {}
  }

  @Test
  void aWakeUpThatComesAfterClosingWritesToNoOtherDescriptor() throws Exception {
    int epoll = Epoll.create();
    Waker waker = new Waker(epoll, 0);
    waker.markAsleep();
    waker.release();
    // The lowest free number is most likely the one just closed.
    int successor = Descriptors.eventfd();
    try {
      waker.wake();
      assertThat(Descriptors.read(successor, Memory.allocate(8), 0, 8))
          .isEqualTo(Descriptors.AGAIN);
    } finally {
      Descriptors.close(successor);
      Descriptors.close(epoll);
    }
  }
}
