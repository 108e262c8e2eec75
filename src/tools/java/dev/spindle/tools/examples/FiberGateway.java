package dev.spindle.tools.examples;

import dev.spindle.codec.Decoder;
import dev.spindle.fiber.BlockingConnection;
import dev.spindle.fiber.Fibers;
import dev.spindle.loop.Loop;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;

/**
 * Answers each line, a user's name, with the price of that user's last order, which takes three
 * services in turn. {@link CallbackGateway} is the same program with callbacks.
 *
 * @param users turns a name into an id
 * @param orders turns an id into an order
 * @param prices turns an order into a price
 */
public record FiberGateway(Loop loop, Address users, Address orders, Address prices) {
  private static final Options UPSTREAM = Options.DEFAULT.idleTimeout(Duration.ofSeconds(5));

  void serve(BlockingConnection client) throws IOException {
    var lines = Decoder.lines(1024);
    for (String name; (name = client.read(lines)) != null; ) {
      String id = call(users, name);
      String order = call(orders, id);
      client.write(call(prices, order) + "\n");
    }
  }

  String call(Address service, String request) throws IOException {
    try (var upstream = BlockingConnection.connect(loop, service, UPSTREAM)) {
      upstream.write(request + "\n");
      String reply = upstream.read(Decoder.lines(1024));
      if (reply == null) throw new EOFException(service + " did not answer");
      return reply;
    }
  }

  /** Takes the address to listen on, and then those of the three services. */
  public static void main(String[] args) throws IOException {
    Fibers.checkSupported();
    try (Loop loop = Loop.open()) {
      var gateway =
          new FiberGateway(
              loop, Address.parse(args[1]), Address.parse(args[2]), Address.parse(args[3]));
      var listener = Net.listen(loop, Address.parse(args[0]), c -> Fibers.serve(c, gateway::serve));
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }
}
