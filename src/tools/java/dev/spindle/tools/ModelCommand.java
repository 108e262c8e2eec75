package dev.spindle.tools;

import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import dev.spindle.sys.Sockets;
import dev.spindle.tools.models.Aio;
import dev.spindle.tools.models.Blocking;
import dev.spindle.tools.models.BusyPoll;
import dev.spindle.tools.models.CachedPool;
import dev.spindle.tools.models.EpollCallbacks;
import dev.spindle.tools.models.FiberPerConnection;
import dev.spindle.tools.models.FixedPool;
import dev.spindle.tools.models.Poll;
import dev.spindle.tools.models.Select;
import dev.spindle.tools.models.Sigio;
import dev.spindle.tools.models.ThreadPerConnection;
import dev.spindle.tools.models.VirtualThreads;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "model",
    description = {
      "Send each client's bytes back, under one of twelve I/O models.",
      "Only epoll and fibers take --loops, --processes, --spin and --grace."
    })
final class ModelCommand implements Callable<Integer> {
  private static final String NAMES =
      "blocking, thread-per-connection, fixed-pool, cached-pool, busy-poll, select, poll, sigio,"
          + " aio, epoll, virtual-threads or fibers";
  private static final int DEFAULT_THREADS = 200;

  /** A model that makes its own system calls, and serves until the process ends. */
  private interface Standalone {
    void serve(Address address) throws IOException;
  }

  @Parameters(paramLabel = "NAME", description = NAMES + ".")
  String name = "";

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "The size of fixed-pool. Default: " + DEFAULT_THREADS + ".")
  @Nullable Integer threads;

  @Mixin Hosting hosting = new Hosting();

  @Override
  public Integer call() throws IOException {
    return switch (name) {
      case "blocking" -> alone(Blocking::serve);
      case "thread-per-connection" -> alone(ThreadPerConnection::serve);
      case "fixed-pool" -> alone(address -> FixedPool.serve(address, poolSize()));
      case "cached-pool" -> alone(CachedPool::serve);
      case "busy-poll" -> alone(BusyPoll::serve);
      case "select" -> alone(Select::serve);
      case "poll" -> alone(Poll::serve);
      case "sigio" -> alone(Sigio::serve);
      case "aio" -> alone(Aio::serve);
      case "epoll" -> onLoops(EpollCallbacks.onAccept());
      case "virtual-threads" -> alone(VirtualThreads::serve);
      case "fibers" -> onLoops(FiberPerConnection.onAccept());
      default ->
          throw new IllegalArgumentException("there is no model '" + name + "'; choose " + NAMES);
    };
  }

  private int alone(Standalone model) throws IOException {
    Hosting usual = new Hosting();
    String owners = "epoll and fibers";
    refuseIf(hosting.loops != usual.loops, "--loops", owners);
    refuseIf(hosting.processes != usual.processes, "--processes", owners);
    refuseIf(!hosting.spin.equals(usual.spin), "--spin", owners);
    refuseIf(!hosting.grace.equals(usual.grace), "--grace", owners);
    refuseStrayThreads();
    model.serve(hosting.listen);
    return 0;
  }

  private int onLoops(Callback<Connection> onAccept) throws IOException {
    refuseStrayThreads();
    return hosting.run(
        Sockets.STREAM,
        (loops, socket) -> Net.listen(loops, socket, Options.DEFAULT, onAccept)::shutdown);
  }

  private int poolSize() {
    int size = Objects.requireNonNullElse(threads, DEFAULT_THREADS);
    if (size < 1) throw new IllegalArgumentException("--threads takes 1 or more, not " + size);
    return size;
  }

  private void refuseStrayThreads() {
    refuseIf(threads != null && !name.equals("fixed-pool"), "--threads", "fixed-pool");
  }

  private void refuseIf(boolean given, String option, String owners) {
    if (given) throw new IllegalArgumentException(option + " is for " + owners + ", not " + name);
  }
}
