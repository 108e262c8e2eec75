package dev.spindle.tools;

import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of a server of connections, and its listener. */
final class StreamServer {
  @Mixin Hosting hosting = new Hosting();

  @Option(
      names = "--proxy-protocol",
      description = "Demand a PROXY protocol header, v1 or v2, on each connection.")
  boolean proxyProtocol;

  int run(Callback<Connection> onAccept) throws IOException {
    Options options = Options.DEFAULT.proxyProtocol(proxyProtocol);
    return hosting.run(
        Sockets.STREAM, (loops, socket) -> Net.listen(loops, socket, options, onAccept)::shutdown);
  }
}
