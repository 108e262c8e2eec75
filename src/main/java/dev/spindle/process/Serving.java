package dev.spindle.process;

import dev.spindle.loop.Loop;
import dev.spindle.loop.LoopGroup;
import dev.spindle.net.BoundSocket;
import dev.spindle.sys.Signal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The life of a process that serves, alone or as a worker. Signals and the master are heard on a
 * loop of their own, so a service that hangs cannot keep the process from ending.
 */
final class Serving {
  private final Host host;
  private final @Nullable MasterLink master;
  private final CompletableFuture<Void> stopping = new CompletableFuture<>();
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile @Nullable BoundSocket socket;
  private volatile boolean asked;

  private Serving(Host host, @Nullable MasterLink master) {
    this.host = host;
    this.master = master;
  }

  static void run(Host host, Host.Service service) throws IOException {
    try (MasterLink master = MasterLink.isWanted() ? MasterLink.connect() : null) {
      new Serving(host, master).run(service);
    }
  }

  private void run(Host.Service service) throws IOException {
    LoopGroup control;
    try {
      control = LoopGroup.start(1, this::listenForStop);
    } catch (UncheckedIOException e) {
      throw new IOException(e.getMessage(), e);
    }
    try (control;
        BoundSocket bound = master == null ? host.openSocket() : master.socket(host.options);
        LoopGroup group = LoopGroup.start(host.loops, host.setUp)) {
      socket = bound;
      Host.Running running = service.start(group.loops(), bound);
      CompletableFuture<?> drained =
          stopping
              .thenCompose(_ -> running.shutdown(host.grace).thenRun(() -> {}))
              .whenComplete((result, failure) -> group.stop());
      if (!asked) {
        if (master == null) host.onReady.accept(bound.address());
        else master.tell(MasterLink.READY);
      }
      group.join();
      if (drained.isCompletedExceptionally()) drained.join();
    } finally {
      // Nobody watches over a worker that has lost its master, so its own threads must not keep it.
      if (master == null) ended.countDown();
    }
  }

  private void listenForStop(Loop loop) {
    Thread.currentThread().setName("spindle-control");
    try {
      Shutdown.watch(loop, this::stop, this::closeSocket);
      if (master == null) return;
      // A terminal sends this to the whole process group, and it is the master's to act on.
      SignalWatch.on(loop, Signal.HUP, () -> {});
      master.onClosed(loop, this::stop);
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  private void stop() {
    if (asked) return;
    asked = true;
    if (master != null) master.tell(MasterLink.LEAVING);
    startDaemon("spindle-deadline", this::haltIfLate);
    // This runs the service's own code, which may block.
    startDaemon("spindle-drain", () -> stopping.complete(null));
  }

  private void closeSocket() {
    BoundSocket bound = socket;
    if (bound != null) bound.close();
  }

  private void haltIfLate() {
    try {
      if (ended.await(host.stopTimeout().toNanos(), TimeUnit.NANOSECONDS)) return;
    } catch (InterruptedException e) {
      return;
    }
    System.err.println("spindle: halting: the server is still running past its grace period");
    closeSocket();
    Runtime.getRuntime().halt(1);
  }

  private static void startDaemon(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    thread.start();
  }
}
