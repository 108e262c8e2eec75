package dev.spindle.process;

import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import dev.spindle.net.BoundSocket;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.net.UnixSockets;
import dev.spindle.sys.Address;
import dev.spindle.sys.Signal;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a number of workers serving one socket, on a loop of the calling thread. It holds the
 * socket open and never accepts, so clients that come between two workers wait in its queue.
 */
final class Master {
  private static final long FIRST_DELAY_MILLIS = 100;
  private static final long LONGEST_DELAY_MILLIS = 10_000;

  /** A worker that has served for this long was not part of a run of crashes. */
  private static final long STEADY_NANOS = 10_000_000_000L;

  private final Host host;
  private final Loop loop;
  private final BoundSocket socket;
  private final Launcher launcher;
  private final List<Slot> slots = new ArrayList<>();

  /** Every process that has not exited, those that are draining included. */
  private final List<Worker> workers = new ArrayList<>();

  private boolean announced;
  private boolean stopping;
  private @Nullable String failure;

  private Master(Host host, Loop loop, BoundSocket socket) throws IOException {
    this.host = host;
    this.loop = loop;
    this.socket = socket;
    // An abstract name leaves no file behind a master that is killed.
    Address name = Address.unix("@spindle-master-" + UUID.randomUUID());
    launcher = new Launcher(Net.listen(loop, name, this::admit).address());
    for (int i = 0; i < host.processes; i++) slots.add(new Slot());
  }

  static void run(Host host) throws IOException {
    try (Loop loop = Loop.open();
        BoundSocket socket = host.openSocket()) {
      new Master(host, loop, socket).run();
    }
  }

  private void run() throws IOException {
    try {
      Shutdown.watch(loop, this::stop, this::kill);
      SignalWatch.on(loop, Signal.HUP, this::reload);
      advance();
      loop.run();
    } finally {
      kill();
    }
    if (failure != null) throw new IOException("cannot start the workers: " + failure);
  }

  /** Any user can connect to an abstract name, so the kernel is asked who has. */
  private void admit(Connection connection) throws IOException {
    long pid = UnixSockets.credentials(connection).pid();
    for (Worker worker : workers) {
      if (worker.isAwaited(pid)) {
        worker.attach(connection, socket.descriptor());
        return;
      }
    }
    connection.close();
  }

  private void reload() {
    for (Slot slot : slots) slot.outdated = true;
    advance();
  }

  private void stop() {
    stopping = true;
    socket.close();
    workers.forEach(Worker::retire);
    advance();
  }

  private void kill() {
    stopping = true;
    socket.close();
    for (Worker worker : workers) worker.process.destroyForcibly();
  }

  /** Starts whatever should start next. Every event ends here. */
  private void advance() {
    if (stopping) {
      if (workers.isEmpty()) loop.stop();
      return;
    }
    for (Slot slot : slots) {
      // The first goes alone, so that a mistake which stops them all is told only once.
      boolean mayStart = announced || slot == slots.getFirst() || slots.getFirst().serving != null;
      if (mayStart && !stopping && slot.isVacant()) slot.launch();
    }
    if (stopping || slots.stream().anyMatch(slot -> slot.starting != null)) return;
    if (!announced) {
      announced = true;
      host.onReady.accept(socket.address());
    }
    // Workers that are draining count, or a stream of reloads could fill the machine with them.
    if (workers.size() >= 2 * slots.size()) return;
    slots.stream()
        .filter(slot -> slot.outdated && slot.serving != null)
        .findFirst()
        .ifPresent(Slot::launch);
  }

  /** A place for one serving worker, and for the one that is starting to take it over. */
  private final class Slot implements Worker.Observer {
    @Nullable Worker serving;
    @Nullable Worker starting;

    /** Whether a reload has been asked for since its latest worker was launched. */
    boolean outdated;

    private @Nullable Timer restart;
    private long servingSince;
    private long delayMillis = FIRST_DELAY_MILLIS;

    boolean isVacant() {
      return serving == null && starting == null && (restart == null || !restart.isPending());
    }

    void launch() {
      outdated = false;
      try {
        Worker worker = new Worker(loop, launcher.start(), host, this);
        workers.add(worker);
        starting = worker;
      } catch (IOException e) {
        failed(String.valueOf(e.getMessage()));
      }
    }

    @Override
    public void ready(Worker worker) {
      if (worker != starting) return;
      if (serving != null) serving.retire();
      serving = worker;
      starting = null;
      servingSince = loop.now();
      advance();
    }

    @Override
    public void lost(Worker worker, String why) {
      worker.retire();
      if (stopping) return;
      if (worker == starting) {
        starting = null;
        failed(why + " before it was ready");
      } else if (worker == serving) {
        serving = null;
        if (loop.now() - servingSince >= STEADY_NANOS) delayMillis = FIRST_DELAY_MILLIS;
        if (starting == null) failed(why);
        else loop.report(why + "; its replacement is starting", null);
      }
      advance();
    }

    @Override
    public void exited(Worker worker) {
      workers.remove(worker);
      advance();
    }

    private void failed(String why) {
      if (!announced) {
        failure = why;
        stop();
      } else if (serving != null) {
        // A reload that was asked for since this launch may have a mended program to start.
        if (!outdated) slots.forEach(slot -> slot.outdated = false);
        loop.report("reload abandoned, and the old workers serve on: " + why, null);
      } else {
        restart = loop.after(Duration.ofMillis(delayMillis), Master.this::advance);
        loop.report(why + "; starting another in " + delayMillis + " ms", null);
        delayMillis = Math.min(2 * delayMillis, LONGEST_DELAY_MILLIS);
      }
    }
  }
}
