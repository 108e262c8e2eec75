package dev.spindle.bench.jmh;

import dev.spindle.loop.LoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Tasks from another thread, which spins until the loop has run them. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(
    value = 1,
    jvmArgsAppend = {"-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 5, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@State(Scope.Thread)
@SuppressWarnings("UnnecessaryLambda") // A task made once keeps allocation out of the figures.
public class Execute {
  private static final int BURST = 1000;
  private static final Runnable NOTHING = () -> {};

  @Param({"spindle", "netty"})
  String loop = "";

  private Executor executor;
  private AutoCloseable group;
  private volatile boolean done;
  private final Runnable last = () -> done = true;

  @Setup
  public void start() throws IOException {
    if (loop.equals("spindle")) {
      LoopGroup ours = LoopGroup.start(1);
      executor = ours.loops().getFirst();
      group = ours;
    } else {
      var theirs = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
      executor = theirs.next();
      group = () -> theirs.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
    }
  }

  @TearDown
  public void stop() throws Exception {
    group.close();
  }

  /** One task, which mostly has to wake the loop. */
  @Benchmark
  public void one() {
    done = false;
    executor.execute(last);
    while (!done) Thread.onSpinWait();
  }

  @Benchmark
  @OperationsPerInvocation(BURST)
  public void burst() {
    for (int i = 1; i < BURST; i++) executor.execute(NOTHING);
    one();
  }
}
