package dev.spindle.process;

import dev.spindle.loop.Loop;
import dev.spindle.loop.hook.Nanos;
import dev.spindle.loop.hook.Settings;
import dev.spindle.net.BoundSocket;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

/**
 * Runs a server as a whole process: it takes its socket from systemd or binds one, serves it here
 * or in worker processes, and drains on SIGTERM or SIGINT. One thread sets it up and runs it, and a
 * process has one. It closes all that it opens.
 */
public final class Host {
  /** The most loops in a process, and the most worker processes. */
  public static final int MAX_COUNT = 1024;

  /** How long past the grace period a process may take to close its loops. */
  private static final Duration OVERTIME = Duration.ofSeconds(5);

  /** What is served. With worker processes it starts in each of them, and not in the master. */
  @FunctionalInterface
  public interface Service {
    /**
     * Starts serving a socket, which it then owns. This is called on the thread of {@link #run}.
     */
    Running start(List<Loop> loops, BoundSocket socket) throws IOException;
  }

  /** A service that has started. */
  @FunctionalInterface
  public interface Running {
    /** Takes no more work, and finishes what it has within a time. Called on none of its loops. */
    CompletionStage<?> shutdown(Duration grace);
  }

  private final Address address;
  private int socketType = Sockets.STREAM;
  Options options = Options.DEFAULT;
  int loops = 1;
  Consumer<Loop> setUp = loop -> {};
  int processes;
  Duration grace = Duration.ofSeconds(10);
  Duration startTimeout = Duration.ofSeconds(60);
  Consumer<Address> onReady = bound -> {};

  private Host(Address address) {
    this.address = Objects.requireNonNull(address);
  }

  /** Describes a server that binds an address, unless systemd has passed it a socket. */
  public static Host on(Address address) {
    return new Host(address);
  }

  /** Sets the socket's type, {@link Sockets#STREAM} at first, and the options to bind it with. */
  public Host socket(int type, Options options) {
    this.socketType = type;
    this.options = Objects.requireNonNull(options);
    return this;
  }

  /** Sets how many loops each serving process has: 1. */
  public Host loops(int count) {
    loops = checked("loops", count, 1);
    return this;
  }

  /** Sets up each serving loop on its own thread, before the service starts. */
  public Host setUpLoops(Consumer<Loop> setUp) {
    this.setUp = Objects.requireNonNull(setUp);
    return this;
  }

  /**
   * Sets how many worker processes serve: 0, which serves in this one. A worker is this JVM's
   * command line run again, so {@code main} must reach {@link #run} there too.
   */
  public Host processes(int count) {
    processes = checked("processes", count, 0);
    return this;
  }

  /** Sets how long work in flight may take to finish, at shutdown or replacement: 10 s. */
  public Host grace(Duration time) {
    if (time.isNegative()) throw new IllegalArgumentException("grace is negative: " + time);
    grace = time;
    return this;
  }

  /** Sets how long a worker may take to start before it is killed: 60 s. */
  public Host startTimeout(Duration time) {
    startTimeout = Duration.ofNanos(Settings.nanos("startTimeout", time));
    return this;
  }

  /** Calls back once, and never in a worker, when the service or all the workers have started. */
  public Host onReady(Consumer<Address> callback) {
    onReady = Objects.requireNonNull(callback);
    return this;
  }

  /** Returns whether a master started this process. */
  public static boolean isWorker() {
    return MasterLink.isWanted();
  }

  /**
   * Serves until SIGTERM or SIGINT, and returns after the drain. The JVM is halted by a second
   * signal, or if the drain runs 5 s past the grace period.
   *
   * @throws IOException if the socket cannot be had, or the service or the first workers fail to
   *     start
   */
  public void run(Service service) throws IOException {
    Objects.requireNonNull(service);
    if (processes > 0 && !isWorker()) Master.run(this);
    else Serving.run(this, service);
  }

  BoundSocket openSocket() throws IOException {
    List<BoundSocket> inherited = Systemd.takeSockets(options);
    if (inherited.isEmpty()) return BoundSocket.bind(address, socketType, options);
    BoundSocket first = inherited.getFirst();
    int type = Sockets.get(first.descriptor(), SocketOption.SO_TYPE);
    if (inherited.size() == 1 && type == socketType) return first;
    inherited.forEach(BoundSocket::close);
    throw new IOException(
        "this server takes one "
            + (socketType == Sockets.STREAM ? "stream" : "datagram")
            + " socket, and LISTEN_FDS passed "
            + (inherited.size() > 1 ? inherited.size() + " sockets" : "another kind"));
  }

  /** Returns how long after it is told to stop a process must be gone. */
  Duration stopTimeout() {
    return Duration.ofNanos(Nanos.plus(Nanos.of(grace), OVERTIME.toNanos()));
  }

  private static int checked(String what, int count, int least) {
    if (count >= least && count <= MAX_COUNT) return count;
    throw new IllegalArgumentException(
        what + " takes " + least + " to " + MAX_COUNT + ", not " + count);
  }
}
