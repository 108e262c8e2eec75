package dev.spindle;

import dev.spindle.codec.Decoder;
import dev.spindle.fiber.Fibers;
import dev.spindle.http.Http;
import dev.spindle.loop.Loop;
import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import dev.spindle.sys.SocketOption;
import dev.spindle.tls.Identity;
import dev.spindle.tls.Tls;
import dev.spindle.tls.TlsContext;
import java.io.IOException;
import java.nio.file.Path;

/** The child of {@link CrowdTest}: an echo of one kind, with the default limits. */
public final class CrowdServer {
  /**
   * The kernel would otherwise hold megabytes for each client, out of a budget that the whole
   * machine shares. Small buffers also leave more of the holding to the server.
   */
  static final Options SMALL_BUFFERS =
      Options.DEFAULT
          .socketOption(SocketOption.SO_SNDBUF, 4096)
          .socketOption(SocketOption.SO_RCVBUF, 4096);

  private CrowdServer() {}

  public static void main(String[] args) throws Exception {
    try (Loop loop = Loop.open()) {
      loop.onError((problem, cause) -> {
        if (cause != null) System.out.println("fault: " + problem + ": " + cause);
        else if (problem.contains("it held ")) System.out.println("evicted");
      });
      var listener = Net.listen(loop, Address.loopback(0), SMALL_BUFFERS, service(args));
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }

  private static Callback<Connection> service(String[] args) throws IOException {
    return switch (args[0]) {
      case "echo" -> c -> c.handle(Connection::write);
      case "fiber" -> c -> Fibers.serve(c, peer -> peer.transferTo(peer));
      case "lines" ->
          c -> c.handle(Decoder.lines(1 << 20).handler((peer, line) -> peer.write(line + "\n")));
      case "http" ->
          c -> Http.serve(c, x -> x.readBody(body -> x.respond(200, "text/plain", body)));
      default -> {
        Identity identity = Identity.pem(Path.of(args[1]), Path.of(args[2]));
        TlsContext context = TlsContext.server(identity).build();
        yield c -> Tls.server(c, context).handle(Connection::write);
      }
    };
  }
}
