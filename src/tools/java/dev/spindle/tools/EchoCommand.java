package dev.spindle.tools;

import dev.spindle.net.Connection;
import dev.spindle.tools.models.FiberPerConnection;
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
    if (style.usesFibers()) return server.run(FiberPerConnection.onAccept());
    return server.run(c -> c.handle(Connection::write));
  }
}
