package dev.spindle.tools.examples;

import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.sys.Address;

/** Sends each client's bytes back, with back-pressure and half-close. */
public class EchoServer {
  public static void main(String[] args) throws Exception {
    try (Loop loop = Loop.open()) {
      var listener = Net.listen(loop, Address.parse(args[0]), c -> c.handle(Connection::write));
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }
}
