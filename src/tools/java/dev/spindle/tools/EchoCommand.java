package dev.spindle.tools;

import dev.spindle.net.Connection;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "echo", description = "Send each client's bytes back.")
final class EchoCommand implements Callable<Integer> {
  @Mixin StreamServer server = new StreamServer();

  @Override
  public Integer call() throws IOException {
    return server.run(c -> c.handle(Connection::write));
  }
}
