package dev.spindle.tools;

import dev.spindle.buffer.Input;
import dev.spindle.fiber.BlockingConnection;
import dev.spindle.fiber.Fibers;
import dev.spindle.net.Connection;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "echo", description = "Send each client's bytes back.")
final class EchoCommand implements Callable<Integer> {
  @Mixin StreamServer server = new StreamServer();
  @Mixin Style style = new Style();

  @Override
  public Integer call() throws IOException {
    if (style.usesFibers()) return server.run(c -> Fibers.serve(c, EchoCommand::echo));
    return server.run(c -> c.handle(Connection::write));
  }

  /** Reading through a decoder needs no buffer while it waits. */
  private static void echo(BlockingConnection peer) throws IOException {
    for (byte[] bytes; (bytes = peer.read(Input::readBytes)) != null; ) peer.write(bytes);
  }
}
