package dev.spindle.tools;

import dev.spindle.loop.Loop;
import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Sockets;
import dev.spindle.tls.Identity;
import dev.spindle.tls.Tls;
import dev.spindle.tls.TlsContext;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of a server of connections, and its listener. */
final class StreamServer {
  private static final Duration RENEWAL_CHECK = Duration.ofSeconds(2);

  @Mixin Hosting hosting = new Hosting();

  @Option(
      names = "--proxy-protocol",
      description = "Demand a PROXY protocol header, v1 or v2, on each connection.")
  boolean proxyProtocol;

  @Mixin TlsOptions tls = new TlsOptions();

  @Option(
      names = "--tls-client-ca",
      paramLabel = "FILE",
      description = "Demand of each client a certificate from an authority in this PEM file.")
  @Nullable Path clientAuthorities;

  int run(Callback<Connection> onAccept) throws IOException {
    Options options = Options.DEFAULT.proxyProtocol(proxyProtocol);
    TlsContext context = tlsContext();
    Callback<Connection> serve =
        context == null ? onAccept : c -> onAccept.accept(Tls.server(c, context));
    return hosting.run(
        Sockets.STREAM,
        (loops, socket) -> {
          Loop first = loops.getFirst();
          if (context != null) first.execute(() -> context.reloadEvery(first, RENEWAL_CHECK));
          return Net.listen(loops, socket, options, serve)::shutdown;
        });
  }

  private @Nullable TlsContext tlsContext() throws IOException {
    List<Identity> identities = tls.identities();
    if (identities.isEmpty()) {
      if (clientAuthorities == null) return null;
      throw new IllegalArgumentException("--tls-client-ca needs --tls-cert or --tls-store");
    }
    TlsContext.Builder builder = TlsContext.server(identities.getFirst());
    identities.stream().skip(1).forEach(builder::identity);
    if (clientAuthorities != null) builder.trust(clientAuthorities);
    return builder.build();
  }
}
