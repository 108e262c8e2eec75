package dev.spindle.tools;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.spindle.http.Exchange;
import dev.spindle.http.FileHandler;
import dev.spindle.http.Http;
import dev.spindle.http.HttpException;
import dev.spindle.http.HttpHandler;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "http",
    description =
        "Serve HTTP/1.1: /plaintext, a folder at /files/, and elsewhere the request's body.")
final class HttpCommand implements Callable<Integer> {
  private static final byte[] GREETING = "Hello, World!".getBytes(US_ASCII);
  private static final String BYTES = "application/octet-stream";
  private static final String FILES = "/files/";

  @Mixin StreamServer server = new StreamServer();
  @Mixin Style style = new Style();

  @Option(names = "--root", paramLabel = "DIR", description = "The folder to serve at /files/.")
  @Nullable Path root;

  @Override
  public Integer call() throws IOException {
    HttpHandler files = root == null ? HttpCommand::noFiles : new FileHandler(FILES, root);
    if (style.usesFibers()) {
      HttpHandler site = site(files, HttpCommand::echoOnFiber);
      return server.run(c -> Http.serveOnFiber(c, site));
    }
    HttpHandler site = site(files, HttpCommand::echo);
    return server.run(c -> Http.serve(c, site));
  }

  private static HttpHandler site(HttpHandler files, HttpHandler echo) {
    return exchange -> {
      if (exchange.pathIs("/plaintext")) exchange.respond(200, "text/plain", GREETING);
      else if (exchange.path().startsWith(FILES)) files.handle(exchange);
      else echo.handle(exchange);
    };
  }

  private static void noFiles(Exchange exchange) throws HttpException {
    throw new HttpException(404, "no folder is served; start the server with --root DIR");
  }

  private static void echo(Exchange exchange) {
    if (mayJam(exchange)) {
      exchange.readBody(body -> exchange.respond(200, BYTES, body));
    } else {
      exchange.begin(200, BYTES, exchange.contentLength());
      exchange.streamBody(exchange::write, exchange::end);
    }
  }

  private static void echoOnFiber(Exchange exchange) throws IOException {
    if (mayJam(exchange)) {
      exchange.respond(200, BYTES, exchange.body());
    } else {
      exchange.begin(200, BYTES, exchange.contentLength());
      exchange.input().transferTo(exchange.output());
    }
  }

  /**
   * Many clients read nothing until they have sent everything, which jams a streamed echo once the
   * kernel's buffers are full. So a body too large for those is read whole, if the limit allows.
   */
  private static boolean mayJam(Exchange exchange) {
    boolean large = exchange.contentLength() > 1 << 20;
    // nginx speaks HTTP/1.0 by default, and stops sending as soon as it sees a reply.
    return (large || exchange.version().equals("HTTP/1.0")) && exchange.contentLength() <= 16 << 20;
  }
}
