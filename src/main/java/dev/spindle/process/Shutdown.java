package dev.spindle.process;

import dev.spindle.loop.Loop;
import dev.spindle.sys.Signal;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/**
 * What a server does on SIGTERM and SIGINT. It belongs to a loop's thread, and lasts until the loop
 * closes.
 */
public final class Shutdown {
  /** As a shell reports a process that a signal ended. */
  private static final int SIGNALLED = 128;

  private final Runnable first;
  private final Runnable beforeHalt;
  private boolean begun;

  private Shutdown(Runnable first, Runnable beforeHalt) {
    this.first = first;
    this.beforeHalt = beforeHalt;
  }

  /**
   * On the first SIGTERM or SIGINT, starts a drain such as {@link
   * dev.spindle.net.Listener#shutdown}, and stops the loop when that completes. A second signal
   * halts the JVM, with status 128 plus its number.
   */
  public static void onSignal(Loop loop, Supplier<? extends CompletionStage<?>> drain)
      throws IOException {
    watch(loop, () -> drainAndStop(loop, drain), () -> {});
  }

  private static void drainAndStop(Loop loop, Supplier<? extends CompletionStage<?>> drain) {
    loop.await(
        CompletableFuture.completedFuture(drain)
            .thenCompose(start -> start.get().thenRun(() -> {})),
        (result, failure) -> {
          if (failure != null && !(failure instanceof CancellationException)) {
            loop.report("shutting down failed", failure);
          }
          loop.stop();
        });
  }

  static void watch(Loop loop, Runnable first, Runnable beforeHalt) throws IOException {
    Shutdown shutdown = new Shutdown(first, beforeHalt);
    for (Signal signal : List.of(Signal.TERM, Signal.INT)) {
      SignalWatch.on(loop, signal, () -> shutdown.receive(signal));
    }
  }

  private void receive(Signal signal) {
    if (!begun) {
      begun = true;
      first.run();
      return;
    }
    try {
      beforeHalt.run();
    } finally {
      // Shutdown hooks could wait for the very work that the operator has given up on.
      Runtime.getRuntime().halt(SIGNALLED + signal.number());
    }
  }
}
