package dev.spindle.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.net.Connection;
import org.junit.jupiter.api.Test;

class HttpCallbackTest extends ServerContract {
  @Override
  void serve(Connection connection, HttpLimits limits, HttpHandler handler) {
    Http.serve(connection, limits, handler);
  }

  @Override
  void echoWhole(Exchange exchange) {
    exchange.readBody(body -> exchange.respond(200, TEXT, body));
  }

  @Override
  void echoStreamed(Exchange exchange) {
    exchange.begin(200, "application/octet-stream", exchange.contentLength());
    exchange.streamBody(exchange::write, exchange::end);
  }

  @Test
  void aCallbackThatWouldBlockIsToldWhatToUse() throws Exception {
    assertThat(start(Exchange::body).ask("GET /").status()).isEqualTo(500);
    assertThat(takeReports()).singleElement().asString().contains("serveOnFiber");
  }
}
