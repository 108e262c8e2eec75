package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Recorder;
import dev.spindle.sys.Address;
import dev.spindle.tls.Pki;
import dev.spindle.tls.Tls;
import dev.spindle.tls.TlsContext;

/** The promises of every connection, over TLS on TCP. */
abstract class TlsContract extends ConnectionContract {
  private final String provider;
  private final String version;

  TlsContract(String provider, String version) {
    this.provider = provider;
    this.version = version;
  }

  @Override
  protected Net.Pair open(Options options) throws Exception {
    TlsContext client = Pki.client(provider).versions(version).build();
    TlsContext server = Pki.server(provider).build();
    Net.Pair plain = connect(Address.loopback(0), options);
    return new Net.Pair(Tls.client(plain.client(), client), Tls.server(plain.server(), server));
  }

  /** An engine with no half-close cannot send after onEnd. Both sides must hear of the loss. */
  void writingAfterThePeersEndFailsOnBothSides() throws Exception {
    Recorder client = new Recorder();
    Recorder server = new Recorder();
    Net.Pair pair = open(Options.DEFAULT);
    pair.client().handle(client);
    pair.server().handle(server);
    pair.server().end();
    until("the end arrives", client::hasEnded);
    pair.client().write("too late");
    pair.client().end();
    until("both close", () -> client.closed.isDone() && server.closed.isDone());
    assertThat(client.closed.get()).hasMessageContaining("no half-close");
    assertThat(server.closed.get().reason()).isEqualTo(CloseReason.BROKEN);
  }
}
