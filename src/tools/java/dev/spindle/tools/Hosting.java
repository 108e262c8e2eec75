package dev.spindle.tools;

import dev.spindle.loop.Loop;
import dev.spindle.loop.LoopGroup;
import dev.spindle.net.BoundSocket;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Option;

/** The options that every server takes, and the life of its process. */
final class Hosting {
  private static final int MAX_LOOPS = 1024;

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

  /** Serves a socket of a type until the process is told to stop. */
  int run(int socketType, Service service) throws IOException {
    if (loops < 1 || loops > MAX_LOOPS) {
      throw new IllegalArgumentException("--loops takes 1 to " + MAX_LOOPS + ", not " + loops);
    }
    try (LoopGroup group = LoopGroup.start(loops, loop -> loop.spin(spin))) {
      BoundSocket socket = BoundSocket.bind(listen, socketType, Options.DEFAULT);
      service.start(group.loops(), socket);
      System.out.println("listening on " + socket.address());
      group.join();
    }
    return 0;
  }
}
