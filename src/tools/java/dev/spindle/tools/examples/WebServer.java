package dev.spindle.tools.examples;

import dev.spindle.http.FileHandler;
import dev.spindle.http.Http;
import dev.spindle.http.HttpHandler;
import dev.spindle.loop.Loop;
import dev.spindle.net.Net;
import dev.spindle.sys.Address;
import java.nio.file.Path;

/** Serves a greeting, the size of an upload, and the files of a folder. */
public class WebServer {
  public static void main(String[] args) throws Exception {
    HttpHandler files = new FileHandler("/", Path.of(args[1]));
    HttpHandler site =
        exchange -> {
          switch (exchange.path()) {
            case "/hello" -> exchange.respond(200, "text/plain", "Hello!\n");
            case "/size" ->
                exchange.readBody(body -> exchange.respond(200, "text/plain", body.length + "\n"));
            default -> files.handle(exchange);
          }
        };
    try (Loop loop = Loop.open()) {
      var listener = Net.listen(loop, Address.parse(args[0]), c -> Http.serve(c, site));
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }
}
