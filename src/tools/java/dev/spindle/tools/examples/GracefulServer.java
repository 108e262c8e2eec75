package dev.spindle.tools.examples;

import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.process.Shutdown;
import dev.spindle.process.SignalWatch;
import dev.spindle.sys.Address;
import dev.spindle.sys.Signal;
import java.time.Duration;

/** An echo server that counts its clients on SIGUSR1, and drains on SIGTERM or SIGINT. */
public class GracefulServer {
  public static void main(String[] args) throws Exception {
    try (Loop loop = Loop.open()) {
      var listener = Net.listen(loop, Address.parse(args[0]), c -> c.handle(Connection::write));
      SignalWatch.on(loop, Signal.USR1, () -> System.out.println(listener.connections() + " open"));
      Shutdown.onSignal(loop, () -> listener.shutdown(Duration.ofSeconds(30)));
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }
}
