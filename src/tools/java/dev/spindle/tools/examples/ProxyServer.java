package dev.spindle.tools.examples;

import dev.spindle.loop.Loop;
import dev.spindle.net.Net;
import dev.spindle.net.Relay;
import dev.spindle.sys.Address;

/** Relays each client to another server, and says how much it sent. */
public class ProxyServer {
  public static void main(String[] args) throws Exception {
    Address front = Address.parse(args[0]);
    Address back = Address.parse(args[1]);
    try (Loop loop = Loop.open()) {
      var listener =
          Net.listen(
              loop,
              front,
              client -> {
                Relay relay = Relay.between(client, Net.connect(loop, back));
                relay.done().thenRun(() -> System.out.println("sent " + relay.bytesFromFirst()));
              });
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }
}
