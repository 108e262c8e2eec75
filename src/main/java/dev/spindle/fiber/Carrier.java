package dev.spindle.fiber;

import dev.spindle.loop.pulse.Tally;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a loop's virtual threads, one at a time, on the thread that owns the loop. The loop's own
 * turns are one of them, the driver. The owner runs none of the user's code itself, so it can never
 * wait for a lock that is owed to a thread that only it can run.
 *
 * <p>What the JDK hands to {@link #execute} is a continuation: running it resumes a virtual thread
 * until that next parks. Each thread keeps the same one for life.
 */
final class Carrier implements Executor {
  /** The most threads that were already waiting to run in one batch. */
  private static final int BATCH = 2048;

  /** How many more a batch takes, so that threads that wake each other need no turn in between. */
  private static final int FOLLOW_ONS = 64;

  private final Thread owner = Thread.currentThread();
  private final ThreadFactory threads = VirtualThreads.factory("spindle-fiber", this);
  private final BooleanSupplier isFiber;
  private final Tally tally;

  /** Continuations, and threads that are yet to start. */
  private final ArrayDeque<Runnable> ready = new ArrayDeque<>();

  private final Queue<Runnable> fromOutside = new ConcurrentLinkedQueue<>();
  Runnable wakeLoop = () -> {};

  private @Nullable Thread driver;
  private volatile @Nullable Runnable driverContinuation;
  private volatile boolean driverReady;
  private boolean driving;
  private @Nullable Throwable driverFailure;

  private @Nullable Runnable running;
  private int followOns;
  private volatile boolean idle;

  /** Runs the threads that outlive the loop. */
  private volatile @Nullable Executor heir;

  Carrier(BooleanSupplier isFiber, Tally tally) {
    this.tally = tally;
    this.isFiber = isFiber;
    if (owner.isVirtual()) {
      throw new IllegalStateException(
          "a loop that was opened on a virtual thread cannot have fibers; open it on a platform"
              + " thread, as LoopGroup does");
    }
  }

  /**
   * Returns a thread that will start in its turn. The owner starts it, because a start and an exit
   * lock the same map of the JDK's, and an exit does so on the owner: had a fiber queued for that
   * lock first, the owner could wait behind it for ever.
   */
  Thread spawn(Runnable body) {
    Thread thread = threads.newThread(body);
    ready.add(thread);
    return thread;
  }

  /** Any thread calls this, the JDK's own among them, so it takes no lock and never throws. */
  @Override
  @SuppressWarnings("ReferenceEquality") // The very same continuation is meant.
  public void execute(Runnable continuation) {
    if (continuation == driverContinuation) {
      driverReady = true;
    } else if (heir == null && isHere()) {
      // A thread that puts itself back has yielded, and the loop is among those it yields to.
      if (continuation == running) followOns = 0;
      ready.add(continuation);
      return;
    } else {
      fromOutside.add(continuation);
      if (heir == null) wakeLoop.run();
      else bequeath();
    }
    if (idle) LockSupport.unpark(owner);
  }

  private boolean isHere() {
    return isDriver() || Thread.currentThread() == owner || isFiber.getAsBoolean();
  }

  boolean isDriver() {
    return Thread.currentThread() == driver;
  }

  /** Any thread. */
  @Nullable Thread driver() {
    return driver;
  }

  /** Returns the continuation that keeps the driver from running, if one does. Any thread. */
  @Nullable Runnable inTheWay() {
    return driverReady ? running : null;
  }

  boolean hasWork() {
    return !ready.isEmpty() || !fromOutside.isEmpty();
  }

  /** Runs work on a new driver, and the other threads whenever that yields or parks. */
  void drive(Runnable work) {
    // Running a virtual thread clears its carrier's interrupt status.
    boolean interrupted = Thread.interrupted();
    Thread thread = threads.newThread(() -> runAsDriver(work));
    thread.setName(owner.getName());
    driver = thread;
    driverContinuation = start(thread);
    driverReady = true;
    for (driving = true; driving; ) {
      if (driverReady) {
        driverReady = false;
        Objects.requireNonNull(driverContinuation).run();
      } else {
        idle = true;
        if (!driverReady && !hasWork()) LockSupport.park(this);
        idle = false;
        interrupted |= Thread.interrupted();
      }
      if (driving) runBatch();
    }
    driver = null;
    if (interrupted) owner.interrupt();
    Throwable failure = driverFailure;
    driverFailure = null;
    if (failure instanceof Error error) throw error;
    if (failure != null) throw (RuntimeException) failure;
  }

  private void runAsDriver(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | Error e) {
      driverFailure = e;
    } finally {
      driving = false;
    }
  }

  private void runBatch() {
    for (int left = BATCH; left > 0 && !fromOutside.isEmpty(); left--) {
      ready.add(fromOutside.remove());
    }
    followOns = FOLLOW_ONS;
    for (int left = Math.min(ready.size(), BATCH); left > 0; left--) runNext();
    while (followOns-- > 0 && !ready.isEmpty()) runNext();
    running = null;
  }

  private void runNext() {
    Runnable next = ready.remove();
    if (next instanceof Thread unstarted) next = start(unstarted);
    running = next;
    // While a callback is parked the loop is blocked, however many fibers run.
    if (driverReady) tally.beat();
    next.run();
  }

  /** Returns the continuation, which starting hands to {@link #execute}. */
  private Runnable start(Thread thread) {
    thread.start();
    Runnable continuation = ready.removeLast();
    Fiber<?> fiber = Fiber.of(thread);
    if (fiber != null) fiber.continuation = continuation;
    return continuation;
  }

  /**
   * Hands whatever is left, or wakes later, to a daemon thread that exists only while it has work.
   * A thread that was dropped instead could hold a lock, or be next in line for one, for ever.
   */
  void retire() {
    for (Runnable left; (left = ready.poll()) != null; ) {
      fromOutside.add(left instanceof Thread unstarted ? start(unstarted) : left);
    }
    heir = new ForkJoinPool(1, ForkJoinPool.defaultForkJoinWorkerThreadFactory, null, true);
    bequeath();
  }

  private void bequeath() {
    Executor pool = Objects.requireNonNull(heir);
    for (Runnable left; (left = fromOutside.poll()) != null; ) pool.execute(left);
  }
}
