package dev.spindle.bench.jmh;

import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import io.netty.channel.IoEventLoop;
import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.concurrent.ScheduledFuture;
import java.io.IOException;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Timers among a million that are pending, on the loop's own thread. Each operation picks a delay,
 * and a timer if it needs one, at random. Netty has no reset, so it cancels and schedules.
 */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(
    value = 1,
    jvmArgsAppend = {"-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 5, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@SuppressWarnings("UnnecessaryLambda") // A task made once keeps allocation out of the figures.
public class Timers {
  private static final int PENDING = 1_000_000;
  private static final Runnable NOTHING = () -> {};

  /** The same choices for both. */
  @State(Scope.Thread)
  public static class Dice {
    private static final long HOUR = TimeUnit.HOURS.toNanos(1);
    private final SplittableRandom random = new SplittableRandom(1);

    long delayNanos() {
      return HOUR + random.nextLong(HOUR);
    }

    int timer() {
      return random.nextInt(PENDING);
    }
  }

  /** A Spindle loop and its timers. */
  @State(Scope.Thread)
  public static class Ours {
    final Timer[] timers = new Timer[PENDING];
    Loop loop;

    @Setup
    public void fill(Dice dice) throws IOException {
      loop = Loop.open();
      for (int i = 0; i < PENDING; i++) timers[i] = set(dice);
    }

    Timer set(Dice dice) {
      return loop.after(Duration.ofNanos(dice.delayNanos()), NOTHING);
    }

    @TearDown
    public void close() {
      loop.close();
    }
  }

  /** A Netty loop that belongs to the benchmark's thread, and its timers. */
  @State(Scope.Thread)
  public static class Theirs {
    final ScheduledFuture<?>[] timers = new ScheduledFuture<?>[PENDING];
    IoEventLoop loop;

    @Setup
    public void fill(Dice dice) {
      loop = new ManualIoEventLoop(Thread.currentThread(), EpollIoHandler.newFactory());
      for (int i = 0; i < PENDING; i++) timers[i] = set(dice);
    }

    ScheduledFuture<?> set(Dice dice) {
      return loop.schedule(NOTHING, dice.delayNanos(), TimeUnit.NANOSECONDS);
    }
  }

  /** A timeout that is set and then not needed. */
  @Benchmark
  public boolean setAndCancelSpindle(Ours ours, Dice dice) {
    return ours.set(dice).cancel();
  }

  @Benchmark
  public boolean setAndCancelNetty(Theirs theirs, Dice dice) {
    return theirs.set(dice).cancel(false);
  }

  /** An old timer is cancelled, and a new one takes its place. */
  @Benchmark
  public void replaceSpindle(Ours ours, Dice dice) {
    int i = dice.timer();
    ours.timers[i].cancel();
    ours.timers[i] = ours.set(dice);
  }

  @Benchmark
  public void resetSpindle(Ours ours, Dice dice) {
    ours.timers[dice.timer()].reset(Duration.ofNanos(dice.delayNanos()));
  }

  @Benchmark
  public void replaceOrResetNetty(Theirs theirs, Dice dice) {
    int i = dice.timer();
    theirs.timers[i].cancel(false);
    theirs.timers[i] = theirs.set(dice);
  }
}
