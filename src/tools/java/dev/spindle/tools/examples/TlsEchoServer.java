package dev.spindle.tools.examples;

import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.sys.Address;
import dev.spindle.tls.Identity;
import dev.spindle.tls.Tls;
import dev.spindle.tls.TlsContext;
import java.nio.file.Path;
import java.time.Duration;

/** An echo over TLS. The arguments are an address, a certificate chain and a key. */
public class TlsEchoServer {
  public static void main(String[] args) throws Exception {
    Address address = Address.parse(args[0]);
    TlsContext tls = TlsContext.server(Identity.pem(Path.of(args[1]), Path.of(args[2]))).build();
    try (Loop loop = Loop.open()) {
      tls.reloadEvery(loop, Duration.ofMinutes(1));
      var listener = Net.listen(loop, address, c -> Tls.server(c, tls).handle(Connection::write));
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }
}
