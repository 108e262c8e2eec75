package dev.spindle.fiber;

import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import dev.spindle.loop.Watch;
import dev.spindle.loop.Workers;
import dev.spindle.loop.hook.Unclaimed;
import dev.spindle.net.Connection;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Starts fibers, and has the waits that need no connection. A fiber is a virtual thread that runs
 * on its loop and never in parallel with the loop's callbacks or other fibers, so between blocking
 * calls it shares their state without locks. Any blocking call parks it and leaves the loop
 * running.
 *
 * <p>{@code spawn} and {@code serve} are called on the loop, and the rest on a fiber. Only memory
 * bounds the number of fibers.
 */
public final class Fibers {
  /** The code of a fiber that has no result. It runs on that fiber. */
  @FunctionalInterface
  public interface Task {
    /** Runs on the fiber. */
    void run() throws Exception;
  }

  /**
   * The code that serves one connection, on its fiber. The connection is closed when it returns.
   */
  @FunctionalInterface
  public interface Service {
    /** Runs on the connection's fiber. */
    void serve(BlockingConnection peer) throws Exception;
  }

  private Fibers() {}

  /**
   * Lets a server find out at its start, and not at its first client, that it cannot have fibers.
   * Any thread.
   *
   * @throws UnsupportedOperationException if this JDK lacks the internal that fibers use
   */
  public static void checkSupported() {
    VirtualThreads.factory("unused", Runnable::run);
  }

  /**
   * Starts a fiber, which first runs after the caller has returned to the loop or parked. If it
   * throws before anyone has asked for its result, the loop reports that.
   *
   * @throws UnsupportedOperationException as {@link #checkSupported} does
   */
  public static <T extends @Nullable Object> Fiber<T> spawn(Loop loop, Callable<T> body) {
    return new Fiber<>(loop, Life.of(body, Fiber::reportUnobserved));
  }

  /** Starts a fiber that has no result. See {@link #spawn(Loop, Callable)}. */
  public static Fiber<@Nullable Void> spawn(Loop loop, Task body) {
    return spawn(loop, callable(body));
  }

  static Callable<@Nullable Void> callable(Task task) {
    Objects.requireNonNull(task);
    return () -> {
      task.run();
      return null;
    };
  }

  /**
   * Serves a connection on a fiber of its own. If the service returns, the connection closes. If it
   * throws, the connection {@linkplain Connection#fail fails}, so the peer sees a reset.
   *
   * @throws UnsupportedOperationException as {@link #checkSupported} does
   */
  public static Fiber<@Nullable Void> serve(Connection connection, Service service) {
    Objects.requireNonNull(service);
    // First, so that the connection keeps its handler if there can be no fiber.
    Scheduler.of(connection.loop());
    BlockingConnection peer = BlockingConnection.of(connection);
    peer.link.reportsFailure = true;
    return new Fiber<>(connection.loop(), new Serving(service, peer));
  }

  /** Lets the other fibers that are ready run, and the loop too. */
  @SuppressWarnings("NamedLikeContextualKeyword") // Named after Thread.yield.
  public static void yield() throws InterruptedException {
    Fiber<?> fiber = Fiber.current();
    fiber.giveWay();
    fiber.checkpoint();
  }

  /** Waits on one of the loop's timers. Unlike {@link Thread#sleep}, it takes no other thread. */
  public static void sleep(Duration duration) throws InterruptedException {
    new Sleep(Fiber.current().loop(), duration).awaitOnFiber();
  }

  /**
   * Waits until a descriptor is ready, and returns the raw {@link dev.spindle.sys.Epoll} bits. The
   * descriptor must have no other watch on this loop, and must stay open meanwhile.
   */
  public static int awaitReady(int fd, int events) throws IOException {
    Readiness readiness = new Readiness(Fiber.current().loop(), fd, events);
    if (!readiness.await()) throw Wait.interruptedIo();
    return readiness.ready;
  }

  /**
   * Runs work that would hold the loop on the {@linkplain Workers#shared shared workers}, and
   * returns its result or throws what it threw. An interruption does not stop a job that has begun;
   * if that then returns an {@link dev.spindle.sys.OpenFile}, the file is closed.
   */
  public static <T extends @Nullable Object> T offload(Callable<T> job) throws Exception {
    Fiber<?> fiber = Fiber.current();
    fiber.checkpoint();
    CompletableFuture<T> result = Workers.shared().submit(job);
    try {
      return result.get();
    } catch (InterruptedException e) {
      if (!result.cancel(false)) Unclaimed.release(result.exceptionally(failed -> null).join());
      throw fiber.interruption();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) throw error;
      throw e.getCause() instanceof Exception thrown ? thrown : e;
    }
  }

  /**
   * Runs code on the calling fiber, and interrupts it if it takes too long. That ends the JDK's
   * waits as well as Spindle's. Deadlines nest, and the one that passed is the one that throws.
   *
   * @throws TimeoutException if the code threw after the deadline, with that as its cause
   */
  public static <T extends @Nullable Object> T within(Duration limit, Callable<T> body)
      throws Exception {
    Fiber<?> fiber = Fiber.current();
    fiber.checkpoint();
    try (Deadline deadline = new Deadline(fiber, limit)) {
      try {
        return body.call();
      } catch (Exception e) {
        if (!deadline.isToBlame()) throw e;
        TimeoutException late = new TimeoutException("not done within " + limit.toMillis() + " ms");
        late.initCause(e);
        throw late;
      }
    }
  }

  /** Runs code that has no result under a deadline. See {@link #within(Duration, Callable)}. */
  public static void within(Duration limit, Task body) throws Exception {
    within(limit, callable(body));
  }

  private static final class Deadline implements Runnable, AutoCloseable {
    private final Fiber<?> fiber;
    private final Timer timer;
    private boolean passed;

    Deadline(Fiber<?> fiber, Duration limit) {
      this.fiber = fiber;
      timer = fiber.loop().after(limit, this);
    }

    @Override
    public void run() {
      passed = true;
      fiber.deadlinesPassed++;
      fiber.interrupt();
    }

    /** A cancellation or an outer deadline must not be taken for a timeout that can be handled. */
    boolean isToBlame() {
      return passed && fiber.deadlinesPassed == 1 && !fiber.isCancelled();
    }

    @Override
    public void close() {
      timer.cancel();
      if (!passed) return;
      fiber.deadlinesPassed--;
      if (fiber.mustStop()) fiber.interrupt();
      else Thread.interrupted();
    }
  }

  @SuppressWarnings("serial") // See Wait.
  private static final class Sleep extends Wait implements Runnable {
    private final Duration duration;
    private @Nullable Timer timer;

    Sleep(Loop loop, Duration duration) {
      super(loop);
      this.duration = duration;
    }

    @Override
    boolean attempt() {
      return timer != null;
    }

    @Override
    void enlist() {
      timer = loop.after(duration, this);
    }

    @Override
    public void run() {
      retry();
    }

    @Override
    void withdraw() {
      if (timer != null) timer.cancel();
    }
  }

  @SuppressWarnings("serial") // See Wait.
  private static final class Readiness extends Wait implements Watch.Callback {
    private final int fd;
    private final int events;
    private @Nullable Watch watch;
    private int ready;

    Readiness(Loop loop, int fd, int events) {
      super(loop);
      this.fd = fd;
      this.events = events;
    }

    @Override
    boolean attempt() {
      return ready != 0;
    }

    @Override
    void enlist() throws IOException {
      watch = loop.watch(fd, events, this);
    }

    @Override
    public void ready(int bits) {
      ready = bits;
      retry();
    }

    @Override
    void withdraw() {
      if (watch != null) watch.close();
    }
  }
}
