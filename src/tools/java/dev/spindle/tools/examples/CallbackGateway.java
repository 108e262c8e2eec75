package dev.spindle.tools.examples;

import dev.spindle.codec.Decoder;
import dev.spindle.codec.MessageHandler;
import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * {@link FiberGateway}, written with callbacks.
 *
 * @param users turns a name into an id
 * @param orders turns an id into an order
 * @param prices turns an order into a price
 */
public record CallbackGateway(Loop loop, Address users, Address orders, Address prices) {
  private static final Options UPSTREAM = Options.DEFAULT.idleTimeout(Duration.ofSeconds(5));

  void serve(Connection client) {
    client.handle(Decoder.lines(1024).handler(this::answer));
  }

  void answer(Connection client, String name) {
    client.await(
        call(users, name)
            .thenCompose(id -> call(orders, id))
            .thenCompose(order -> call(prices, order)),
        price -> client.write(price + "\n"));
  }

  CompletableFuture<String> call(Address service, String request) {
    var reply = new CompletableFuture<String>();
    Connection upstream = Net.connect(loop, service, UPSTREAM);
    upstream.write(request + "\n");
    upstream.handle(
        new MessageHandler<String>(Decoder.lines(1024)) {
          @Override
          public void onMessage(Connection c, String line) {
            c.close();
            reply.complete(line);
          }

          @Override
          public void onClose(Connection c, @Nullable ConnectionException failure) {
            if (reply.isDone()) return;
            reply.completeExceptionally(
                failure != null ? failure : new EOFException(service + " did not answer"));
          }
        });
    return reply;
  }

  /** Takes the address to listen on, and then those of the three services. */
  public static void main(String[] args) throws IOException {
    try (Loop loop = Loop.open()) {
      var gateway =
          new CallbackGateway(
              loop, Address.parse(args[1]), Address.parse(args[2]), Address.parse(args[3]));
      var listener = Net.listen(loop, Address.parse(args[0]), gateway::serve);
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }
}
