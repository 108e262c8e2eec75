package dev.spindle.loop;

import dev.spindle.loop.hook.Driver;
import dev.spindle.loop.hook.Nanos;
import dev.spindle.loop.pulse.Origin;
import dev.spindle.loop.pulse.Part;
import dev.spindle.loop.pulse.Pulse;
import dev.spindle.loop.pulse.Tally;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * An event loop over one epoll instance.
 *
 * <p>A loop, and everything on it, belongs to the thread that opened it, which also runs and closes
 * it, and to that thread's fibers. Only {@link #execute}, {@link #stop}, {@link #isCurrent}, {@link
 * #now} and {@link #turns} may be called from elsewhere. Callbacks run only inside {@link #run},
 * {@link #step} and {@link #close}. One that throws is {@linkplain #onError reported}, and the loop
 * carries on.
 *
 * <p>Each turn waits, then handles ready descriptors, due timers, tasks, fibers and deferred work,
 * in that order. Each of the five has a budget, and what is over waits for the next turn.
 */
public final class Loop implements Executor, AutoCloseable {
  /** How many times in a turn deferred work may defer more. A layer such as TLS takes one each. */
  private static final int DEFER_ROUNDS = 8;

  /**
   * Deferred work, which is mostly sending, runs after this many events. A run of reads and then a
   * run of sends keeps the code of each in the processor's caches; a longer one would lose the
   * data.
   */
  private static final int EVENTS_PER_RUN = 32;

  /**
   * Tasks come in bursts. Looking for the next for this long costs less than being woken for it.
   */
  private static final long LINGER_NANOS = 1000;

  private final Thread thread = Thread.currentThread();
  private final @Nullable LongSupplier clock;
  private final long origin;
  private final Poller poller;
  private final Tasks tasks;
  private final ArrayDeque<Runnable> deferred = new ArrayDeque<>();
  private final List<AutoCloseable> locals = new ArrayList<>();
  private final Awaits awaits = new Awaits(this);
  private final Pulse pulse = new Pulse(this);
  final Tally tally = pulse.tally;
  final Timers timers = new Timers(this);

  /** Null until the first fiber. Another thread may see it late, and is no fiber either way. */
  private @Nullable Driver driver;

  private Reporter reporter = new LogReporter();
  private long spinNanos;
  private boolean ranTasks;
  private boolean busy;
  private boolean closing;
  private boolean closed;
  private volatile boolean stopping;

  private Loop(@Nullable LongSupplier clock) throws IOException {
    this.clock = clock;
    origin = clock == null ? System.nanoTime() : clock.getAsLong();
    poller = new Poller(this);
    tasks = new Tasks(poller.waker);
    try {
      pulse.add(timers);
      pulse.open();
    } catch (RuntimeException | Error e) {
      // The watchdog's thread could not be started.
      poller.close();
      throw e;
    }
  }

  /** Opens a loop that belongs to the calling thread. */
  public static Loop open() throws IOException {
    return new Loop(null);
  }

  /** Opens a loop whose timers follow a clock of nanoseconds, for tests that {@link #step} it. */
  public static Loop open(LongSupplier nanoClock) throws IOException {
    return new Loop(Objects.requireNonNull(nanoClock));
  }

  /**
   * Calls back with the raw {@link Epoll} bits whenever a descriptor is ready. The descriptor stays
   * the caller's, who must close the watch first.
   */
  public Watch watch(int fd, int events, Watch.Callback callback) throws SysException {
    checkOpen();
    Objects.requireNonNull(callback);
    return poller.add(
        fd, events, pulse.origins ? new Origin("watch").aroundWatch(callback) : callback);
  }

  /** Runs a task once, no sooner than after a delay. */
  public Timer after(Duration delay, Runnable task) {
    Timer timer = new Timer(this, traced("timer", task), 0);
    timer.reset(delay);
    return timer;
  }

  /**
   * Runs a task at a fixed rate, first after one period. Ticks that are missed while the loop is
   * busy are dropped, and later ones keep to the original beat.
   */
  public Timer every(Duration period, Runnable task) {
    if (period.isNegative() || period.isZero()) {
      throw new IllegalArgumentException("a timer's period must be positive, not " + period);
    }
    Timer timer = new Timer(this, traced("timer", task), Nanos.of(period));
    timer.reset(period);
    return timer;
  }

  /**
   * Runs a task on the loop, from any thread. Tasks from one thread run in order, and each one that
   * is accepted runs, at the latest in {@link #close}.
   *
   * @throws RejectedExecutionException if the loop is closed, or 1,048,576 tasks are waiting
   */
  @Override
  public void execute(Runnable task) {
    tasks.add(traced("task", task));
  }

  private Runnable traced(String kind, Runnable task) {
    Objects.requireNonNull(task);
    return pulse.origins ? new Origin(kind).aroundTask(task) : task;
  }

  /** Runs a task later in this turn, before the loop next waits. */
  public void defer(Runnable task) {
    checkThread();
    if (closed) throw new IllegalStateException("the loop is closed");
    deferred.add(traced("task", task));
  }

  /**
   * Calls back on the loop, exactly once, when a stage completes on any thread. If the loop closes
   * first, the failure is a {@link java.util.concurrent.CancellationException}.
   */
  public <T extends @Nullable Object> void await(CompletionStage<T> stage, Outcome<T> callback) {
    checkOpen();
    awaits.add(
        stage, pulse.origins ? new Origin("callback").aroundOutcome(callback) : callback, tasks);
  }

  /**
   * Runs blocking or heavy work on the {@linkplain Workers#shared shared workers}, and awaits it.
   */
  public <T extends @Nullable Object> void offload(Callable<T> job, Outcome<T> callback) {
    checkOpen();
    await(Workers.shared().submit(job), callback);
  }

  /** Takes turns until {@link #stop} is called. It can be run again afterwards. */
  public void run() {
    enter();
    try {
      while (!stopping && driver == null) turn(Epoll.FOREVER);
      if (driver != null) driver.drive(this::turnUntilStopped);
    } finally {
      stopping = false;
      busy = false;
    }
  }

  private void turnUntilStopped() {
    while (!stopping) turn(Epoll.FOREVER);
  }

  /** Takes one turn without waiting. */
  public void step() {
    step(Duration.ZERO);
  }

  /** Takes one turn, waiting up to this long for something to do. */
  public void step(Duration maxWait) {
    enter();
    try {
      long nanos = Nanos.of(maxWait);
      if (driver == null) turn(nanos);
      else driver.drive(() -> turn(nanos));
    } finally {
      busy = false;
    }
  }

  /** Makes {@link #run} return after this turn, or at once when it is next called. Any thread. */
  public void stop() {
    stopping = true;
    poller.waker.wake();
  }

  /** Polls for this long before each sleep, which spends a core to answer sooner. Off at first. */
  public void spin(Duration beforeSleeping) {
    checkThread();
    spinNanos = Nanos.of(beforeSleeping);
  }

  /** Returns the nanoseconds since the loop opened, freshly read from the timers' clock. */
  public long now() {
    return (clock == null ? System.nanoTime() : clock.getAsLong()) - origin;
  }

  /** Returns how many turns have begun. */
  public long turns() {
    return tally.get(Tally.TURNS);
  }

  /** Returns whether the calling thread may use this loop. */
  public boolean isCurrent() {
    return Thread.currentThread() == thread || (driver != null && driver.isCurrent());
  }

  /** Throws {@link IllegalStateException} unless the calling thread may use this loop. */
  public void checkThread() {
    if (!isCurrent()) throw wrongThread();
  }

  private IllegalStateException wrongThread() {
    return new IllegalStateException(
        "this belongs to the loop of thread '"
            + thread.getName()
            + "' and was called from '"
            + Thread.currentThread().getName()
            + "'; hand the work over with loop.execute(...)");
  }

  /** Throws {@link IllegalStateException} unless the calling thread may start new work here. */
  public void checkOpen() {
    checkThread();
    if (closing) throw new IllegalStateException("the loop is closed");
  }

  /** Sends reports here instead of to the {@link System.Logger} named {@code dev.spindle}. */
  public void onError(Reporter reporter) {
    checkThread();
    this.reporter = Objects.requireNonNull(reporter);
  }

  /**
   * Reports a problem that has no caller to throw to. This never throws, so it does not check that
   * the caller is on the loop, as a {@link Reporter} expects.
   */
  public void report(String problem, @Nullable Throwable cause) {
    try {
      reporter.report(problem, cause);
    } catch (Throwable reporterFailure) {
      LogReporter.lastResort(problem, cause, reporterFailure);
    }
  }

  /** Loads what a report needs, which takes descriptors: call it before they run out. */
  void prepareToReport() {
    if (reporter instanceof LogReporter) guard("starting the logger", LogReporter::preload);
  }

  /**
   * Returns this loop's one instance of a class, and makes it on first use. The loop closes these
   * when it closes, the latest first.
   */
  public <T extends AutoCloseable> T local(Class<T> type, Function<Loop, T> factory) {
    checkThread();
    for (int i = 0; i < locals.size(); i++) {
      if (type.isInstance(locals.get(i))) return type.cast(locals.get(i));
    }
    checkOpen();
    T made = factory.apply(this);
    if (made instanceof Part part) pulse.add(part);
    if (made instanceof Driver fibers) {
      driver = fibers;
      fibers.attach(poller.waker::wake);
      // First in, so last closed: fibers unwind once all that they wait for has ended.
      locals.add(0, made);
    } else {
      locals.add(made);
    }
    return made;
  }

  /**
   * Runs the tasks already accepted, closes the connections and listeners with their callbacks,
   * lets the fibers unwind, and drops the timers and watches. From a callback, call {@link #stop}
   * instead.
   */
  @Override
  public void close() {
    checkThread();
    if (closing) return;
    enter();
    tasks.close();
    pulse.beginTurn();
    // In two steps, because one of the last tasks may start the first fiber.
    if (driver == null) finishTasks();
    else driver.drive(this::finishTasks);
    closing = true;
    if (driver == null) closeParts();
    else driver.drive(this::closeParts);
    closed = true;
    deferred.clear();
    timers.clear();
    poller.close();
    pulse.close();
  }

  private void finishTasks() {
    while (tasks.isPending()) tasks.run(this);
    runDeferred();
  }

  private void closeParts() {
    for (int i = locals.size() - 1; i >= 0; i--) {
      try {
        locals.get(i).close();
      } catch (Throwable t) {
        report("a part of the loop failed to close", t);
      }
    }
    awaits.cancelAll();
    runDeferred();
  }

  boolean isClosed() {
    return closed;
  }

  /** Runs user code so that whatever it throws is reported. */
  void guard(String kind, Runnable callback) {
    tally.beat();
    try {
      callback.run();
    } catch (Throwable t) {
      report(kind + " threw", t);
    }
  }

  private void enter() {
    checkOpen();
    if (busy) {
      throw new IllegalStateException(
          "a callback cannot run, step or close its own loop; call stop(), and close it after run()");
    }
    busy = true;
  }

  private void turn(long maxWaitNanos) {
    tally.add(Tally.TURNS, 1);
    int ready = await(maxWaitNanos);
    long time = pulse.beginTurn();
    try {
      // Timers are judged as of the poll, so a slow callback cannot time out a peer that has
      // answered.
      work(ready, timers.isEmpty() ? -1 : clock == null ? time - origin : now());
    } finally {
      pulse.endTurn();
    }
  }

  private void work(int ready, long polledAt) {
    for (int from = 0; from < ready; from += EVENTS_PER_RUN) {
      if (from > 0) runDeferredOnce();
      poller.dispatch(from, Math.min(from + EVENTS_PER_RUN, ready));
    }
    timers.run(polledAt);
    // Threads that call execute read this object, and a needless store would take it from them.
    if (ranTasks != tasks.isPending()) ranTasks = !ranTasks;
    tasks.run(this);
    runDeferred();
  }

  private int await(long maxWaitNanos) {
    try {
      long spin = Math.min(Math.max(spinNanos, ranTasks ? LINGER_NANOS : 0), maxWaitNanos);
      if (spin > 0) {
        long start = System.nanoTime();
        do {
          int ready = poller.poll(0);
          if (ready > 0 || timeout(spin) <= 0) return ready;
        } while (System.nanoTime() - start < spin);
      }
      if (hasWork()) return poller.poll(0);
      // Other threads publish work and then look for this mark, so one side always sees the other.
      poller.waker.markAsleep();
      int ready =
          poller.poll(timeout(maxWaitNanos == Epoll.FOREVER ? maxWaitNanos : maxWaitNanos - spin));
      poller.waker.markAwake();
      return ready;
    } catch (SysException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  private boolean hasWork() {
    return stopping
        || tasks.isPending()
        || !deferred.isEmpty()
        || (driver != null && driver.hasWork());
  }

  private long timeout(long maxWaitNanos) {
    if (hasWork()) return 0;
    return timers.isEmpty() ? maxWaitNanos : Math.min(maxWaitNanos, timers.earliest() - now());
  }

  private void runDeferred() {
    for (int round = 0; round < DEFER_ROUNDS; round++) {
      if (!runDeferredOnce()) return;
    }
  }

  /** Returns whether there was deferred work. */
  private boolean runDeferredOnce() {
    // Fibers go first, so that what they write is sent in this round.
    if (driver != null) driver.runReady();
    int count = deferred.size();
    for (int left = count; left > 0; left--) guard("a task", deferred.remove());
    return count > 0;
  }
}
