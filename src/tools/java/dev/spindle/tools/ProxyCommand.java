package dev.spindle.tools;

import dev.spindle.net.Net;
import dev.spindle.net.Relay;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "proxy", description = "Relay each client to another server.")
final class ProxyCommand implements Callable<Integer> {
  @Mixin StreamServer server = new StreamServer();

  @Option(
      names = "--to",
      required = true,
      paramLabel = "ADDRESS",
      description = "HOST:PORT, [IPV6]:PORT, unix:PATH or unix:@NAME.")
  Address to = Address.loopback(0);

  @Override
  public Integer call() throws IOException {
    if (to.equals(server.hosting.listen)) {
      throw new IllegalArgumentException(
          "--to and --listen are both " + to + ", so it would relay to itself");
    }
    return server.run(client -> Relay.between(client, Net.connect(client.loop(), to)));
  }
}
