package dev.spindle.tools;

import dev.spindle.loop.Loop;
import dev.spindle.net.BoundSocket;
import dev.spindle.net.Options;
import dev.spindle.process.Host;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Option;

/** The options that every server takes, and the life of its process. */
final class Hosting {
  /** What a command serves. */
  interface Service {
    /** Starts serving a socket, which it then owns. This is not called on any of the loops. */
    Running start(List<Loop> loops, BoundSocket socket) throws IOException;
  }

  /** A service that has started. */
  interface Running {
    /** Finishes the work in flight within a time. Any thread may call this. */
    CompletableFuture<Void> shutdown(Duration grace);
  }

  @Option(
      names = "--listen",
      paramLabel = "ADDRESS",
      description =
          "HOST:PORT, [IPV6]:PORT, a bare port on loopback, unix:PATH or unix:@NAME. Port 0 picks"
              + " a free one. Default: ${DEFAULT-VALUE}.")
  Address listen = Address.loopback(7000);

  @Option(
      names = "--loops",
      paramLabel = "N",
      description = "Event loops, one thread each. Default: 1.")
  int loops = 1;

  @Option(
      names = "--spin",
      paramLabel = "TIME",
      description = "Poll for this long before sleeping, as in 50us. Default: off.")
  Duration spin = Duration.ZERO;

  @Option(
      names = "--processes",
      paramLabel = "N",
      description =
          "Worker processes under a master, which restarts them and replaces them on SIGHUP."
              + " Default: 0, which serves in this process.")
  int processes;

  @Option(
      names = "--grace",
      paramLabel = "TIME",
      description = "How long work in flight may take after SIGTERM or SIGINT. Default: 10s.")
  Duration grace = Duration.ofSeconds(10);

  /** Refuses --processes for a command whose clients share what is in one process's memory. */
  void requireOneProcess(String shared) {
    if (processes != 0) {
      throw new IllegalArgumentException(
          "--processes does not suit this command: each worker would have its own " + shared);
    }
  }

  /** Serves a socket of a type until the process is told to stop. */
  int run(int socketType, Service service) throws IOException {
    checkCount("--loops", loops, 1);
    checkCount("--processes", processes, 0);
    Host.on(listen)
        .socket(socketType, Options.DEFAULT)
        .loops(loops)
        .setUpLoops(loop -> loop.spin(spin))
        .processes(processes)
        .grace(grace)
        .onReady(address -> System.out.println("listening on " + address))
        .run((group, socket) -> service.start(group, socket)::shutdown);
    return 0;
  }

  private static void checkCount(String option, int count, int least) {
    if (count < least || count > Host.MAX_COUNT) {
      throw new IllegalArgumentException(
          option + " takes " + least + " to " + Host.MAX_COUNT + ", not " + count);
    }
  }
}
