package dev.spindle.fiber;

import dev.spindle.loop.Loop;
import dev.spindle.loop.hook.Driver;
import dev.spindle.loop.pulse.Lines;
import dev.spindle.loop.pulse.Origins;
import dev.spindle.loop.pulse.Part;
import dev.spindle.loop.pulse.Pulse;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The fibers of one loop. The loop's thread only; the loop closes it, and it unwinds them. */
final class Scheduler implements Driver, Part {
  /** How long closing waits with no fiber ending. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  final Loop loop;
  final Pulse pulse;
  final Carrier carrier;
  final Origins<Fiber<?>> origins;

  /** The live fibers, linked through themselves. */
  private @Nullable Fiber<?> newest;

  private int live;
  private boolean closing;
  private boolean unwound;

  private Scheduler(Loop loop) {
    this.loop = loop;
    pulse = Pulse.of(loop);
    carrier = new Carrier(this::isFiber, pulse.tally);
    origins = new Origins<>(pulse, "fiber");
  }

  static Scheduler of(Loop loop) {
    loop.checkOpen();
    return loop.local(Scheduler.class, Scheduler::new);
  }

  void add(Fiber<?> fiber) {
    origins.note(fiber);
    fiber.older = newest;
    if (newest != null) newest.newer = fiber;
    newest = fiber;
    live++;
  }

  void remove(Fiber<?> fiber) {
    if (fiber.older != null) fiber.older.newer = fiber.newer;
    if (fiber.newer != null) fiber.newer.older = fiber.older;
    else newest = fiber.older;
    fiber.older = null;
    fiber.newer = null;
    live--;
    origins.forget(fiber);
  }

  boolean isClosing() {
    return closing;
  }

  private boolean isFiber() {
    return Fiber.on(loop) != null;
  }

  @Override
  public void attach(Runnable wake) {
    carrier.wakeLoop = wake;
  }

  @Override
  public boolean isCurrent() {
    return carrier.isDriver() || isFiber();
  }

  @Override
  public void drive(Runnable work) {
    try {
      carrier.drive(work);
    } finally {
      if (unwound) carrier.retire();
    }
  }

  @Override
  public boolean hasWork() {
    return carrier.hasWork();
  }

  @Override
  @SuppressWarnings("ThreadPriorityCheck") // On this scheduler a yield is exact.
  public void runReady() {
    if (carrier.hasWork() && carrier.isDriver()) Thread.yield();
  }

  @Override
  public @Nullable Thread callbackThread() {
    return carrier.driver();
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // The very same continuation is meant.
  public @Nullable Suspect suspect(Thread callbacks) {
    Runnable running = carrier.inTheWay();
    if (running == null) return null;
    for (Fiber<?> fiber = newest; fiber != null; fiber = fiber.older) {
      if (fiber.continuation == running) return new Suspect(fiber.describe(), fiber.thread);
    }
    return new Suspect("a virtual thread that a fiber started", null);
  }

  @Override
  public void dump(Lines out) {
    Roll.dump(newest, live, out);
  }

  @Override
  public void close() {
    closing = true;
    for (Fiber<?> fiber = newest; fiber != null; fiber = fiber.older) fiber.cancel();
    long progressAt = System.nanoTime();
    while (live > 0 && System.nanoTime() - progressAt < PATIENCE_NANOS) {
      int before = live;
      pulse.tally.beat();
      if (hasWork()) runReady();
      else LockSupport.parkNanos(LOOK_NANOS);
      if (live < before) progressAt = System.nanoTime();
    }
    unwound = true;
    if (newest == null) return;
    Throwable where = new Throwable("one of them is here");
    where.setStackTrace(newest.thread.getStackTrace());
    loop.report(live + " fibers did not end when their loop closed, and go on without it", where);
  }
}
