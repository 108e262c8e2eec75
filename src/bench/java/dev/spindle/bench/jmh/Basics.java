package dev.spindle.bench.jmh;

import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.Handler;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Memory;
import java.io.IOException;
import java.nio.ByteBuffer;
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
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.annotations.Warmup;

/** The fixed costs under everything else. Each thread has a loop of its own. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(
    value = 1,
    jvmArgsAppend = {"-Xms1g", "-Xmx1g"})
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 5, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@State(Scope.Thread)
public class Basics {
  private static final byte[] MESSAGE = new byte[64];

  private final ByteBuffer direct = ByteBuffer.allocateDirect(8);
  private Loop loop;
  private Connection client;
  private Connection inMemory;
  private int owed;

  @Setup
  public void open() throws IOException {
    loop = Loop.open();
    var listener = Net.listen(loop, Address.loopback(0), c -> c.handle(Connection::write));
    client = Net.connect(loop, listener.address());
    Net.Pair pair = Net.pair(loop, Options.DEFAULT);
    pair.server().handle(Connection::write);
    inMemory = pair.client();
    Handler counting =
        (c, in) -> {
          owed -= in.size();
          in.skip(in.size());
        };
    client.handle(counting);
    inMemory.handle(counting);
  }

  @TearDown
  public void close() {
    loop.close();
  }

  /** A JNI call that stays out of the kernel: it asks the JVM for a buffer's address. */
  @Benchmark
  public Memory jniCall() {
    return Memory.of(direct);
  }

  /** A JNI call and about the cheapest system call there is. */
  @Benchmark
  public int systemCall() throws IOException {
    return Descriptors.limit();
  }

  /** A turn with nothing to do, which is one epoll_wait. */
  @Benchmark
  public void loopTurn() {
    loop.step();
  }

  /** 64 bytes to an echo server over loopback TCP and back, with both ends on this loop. */
  @Benchmark
  public void roundTrip() {
    echo(client);
  }

  /** The same over a pair in memory, which leaves only the library's own work and the turns. */
  @Benchmark
  public void roundTripInMemory() {
    echo(inMemory);
  }

  /** The same on two loops at once. Memory that they both wrote to would slow each down. */
  @Benchmark
  @Threads(2)
  public void roundTripInMemoryOnTwoLoops() {
    echo(inMemory);
  }

  private void echo(Connection from) {
    owed = MESSAGE.length;
    from.write(MESSAGE);
    while (owed > 0) loop.step();
  }
}
