package dev.spindle.tls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.buffer.Input;
import dev.spindle.http.Http;
import dev.spindle.net.Connection;
import dev.spindle.net.Handler;
import dev.spindle.net.Net;
import dev.spindle.net.Relay;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class TlsProxyTest {
  @Test
  void onlyAClientThatFinishesItsHandshakeReachesTheServerBehind() throws Exception {
    AtomicInteger reached = new AtomicInteger();
    TlsContext tls = Pki.server("SunJSSE").build();
    try (Rig rig = new Rig()) {
      Address back =
          rig.listen(
                  c -> {
                    reached.incrementAndGet();
                    Http.serve(c, e -> e.respond(200, "text/plain", "hello"));
                  })
              .address();
      Handler terminator =
          new Handler() {
            @Override
            public void onOpen(Connection secure) {
              Relay.between(secure, Net.connect(secure.loop(), back));
            }

            @Override
            public void onData(Connection secure, Input in) {}
          };
      String url = "https://" + rig.listen(c -> Tls.server(c, tls).handle(terminator)).address();
      try (Child distrustful = Child.program("curl", "-s", "--noproxy", "*", url)) {
        assertThat(distrustful.exitCode()).isEqualTo(60);
      }
      Await.until("the refusal is reported", () -> !rig.reports.isEmpty());
      assertThat(rig.reports.get(0)).contains("does not accept the certificate (alert 48)");
      String root = Pki.root().toString();
      try (Child curl = Child.program("curl", "-sS", "--noproxy", "*", "--cacert", root, url)) {
        assertThat(curl.succeed()).isEqualTo("hello");
      }
      assertThat(reached).hasValue(1);
    }
  }
}
