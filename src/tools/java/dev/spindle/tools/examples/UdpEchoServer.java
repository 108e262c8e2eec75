package dev.spindle.tools.examples;

import dev.spindle.loop.Loop;
import dev.spindle.net.DatagramEndpoint;
import dev.spindle.process.Shutdown;
import dev.spindle.sys.Address;

/** Sends each datagram back, from the address that it was sent to. */
public class UdpEchoServer {
  public static void main(String[] args) throws Exception {
    try (Loop loop = Loop.open()) {
      var endpoint = DatagramEndpoint.bind(loop, Address.parse(args[0]));
      endpoint.handle(datagram -> datagram.reply(datagram));
      Shutdown.onSignal(loop, endpoint::shutdown);
      System.out.println("listening on " + endpoint.localAddress());
      loop.run();
    }
  }
}
