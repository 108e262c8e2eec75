package dev.spindle.soak;

import dev.spindle.buffer.Input;
import dev.spindle.fiber.BlockingConnection;
import dev.spindle.fiber.Fibers;
import dev.spindle.http.Exchange;
import dev.spindle.http.FileHandler;
import dev.spindle.http.Http;
import dev.spindle.http.HttpHandler;
import dev.spindle.loop.Loop;
import dev.spindle.loop.LoopGroup;
import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.DatagramEndpoint;
import dev.spindle.net.Handler;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.net.Relay;
import dev.spindle.process.Host;
import dev.spindle.sys.Address;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import dev.spindle.tls.Identity;
import dev.spindle.tls.Tls;
import dev.spindle.tls.TlsContext;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Scanner;

/**
 * The soak's servers: a master with workers, or one process with every other service. An echo's
 * stream starts with two ints: its length, and after how many bytes the server is to fail.
 */
final class Site {
  static final String PASSWORD = "soak-only";
  static final int WORKERS = 2;
  static final int NEVER = Integer.MAX_VALUE;

  // The defaults, but a client whose reset was lost is found in seconds, so that a round can end.
  private static final Options OPTIONS =
      Options.DEFAULT
          .socketOption(SocketOption.TCP_KEEPIDLE, 1)
          .socketOption(SocketOption.TCP_KEEPINTVL, 1)
          .socketOption(SocketOption.TCP_KEEPCNT, 60);

  private Site() {}

  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[1]);
    HttpHandler files = new FileHandler("/", folder);
    Callback<Connection> http = c -> Http.serve(c, site(files, Site::echoBody));
    Thread gauge = new Thread(Site::tellLiveHeapWhenAsked);
    gauge.setDaemon(true);
    gauge.start();
    if (args[0].equals("master")) {
      Host.on(at(Service.WORKER_HTTP))
          .socket(Sockets.STREAM, OPTIONS)
          .processes(WORKERS)
          .onReady(address -> System.out.println("= 0"))
          .run((loops, socket) -> Net.listen(loops, socket, OPTIONS, http)::shutdown);
      return;
    }
    TlsContext tls =
        TlsContext.server(Identity.pkcs12(folder.resolve("keys"), PASSWORD.toCharArray())).build();
    HttpHandler blocking = site(files, Site::echoBodyOnFiber);
    try (Loop loop = Loop.open();
        LoopGroup group = LoopGroup.start(2)) {
      listen(group, Service.ECHO, c -> c.handle(new Echo()));
      listen(group, Service.FIBER_ECHO, c -> Fibers.serve(c, Site::echoOnFiber));
      listen(group, Service.TLS_ECHO, c -> Tls.server(c, tls).handle(new Echo()));
      listen(group, Service.RELAY, c -> relay(c, Service.ECHO));
      listen(group, Service.TLS_RELAY, c -> relay(Tls.server(c, tls), Service.FIBER_ECHO));
      listen(group, Service.HTTP, http);
      listen(group, Service.FIBER_HTTP, c -> Http.serveOnFiber(c, blocking));
      listen(group, Service.HTTPS, c -> http.accept(Tls.server(c, tls)));
      DatagramEndpoint.bind(loop, at(Service.UDP)).handle(datagram -> datagram.reply(datagram));
      System.out.println("= 0");
      loop.run();
    }
  }

  private static Address at(Service service) {
    return Address.of(service.address());
  }

  private static void listen(LoopGroup group, Service service, Callback<Connection> serve)
      throws IOException {
    Net.listen(group, at(service), OPTIONS, serve);
  }

  private static void relay(Connection client, Service to) {
    Relay.between(client, Net.connect(client.loop(), at(to), OPTIONS));
  }

  private static void tellLiveHeapWhenAsked() {
    for (Scanner lines = new Scanner(System.in); lines.hasNextLine(); lines.nextLine()) {
      System.gc();
      long bytes =
          ManagementFactory.getMemoryPoolMXBeans().stream()
              .filter(pool -> pool.getCollectionUsage() != null)
              .mapToLong(pool -> pool.getCollectionUsage().getUsed())
              .sum();
      System.out.println("= " + bytes);
    }
  }

  private static HttpHandler site(HttpHandler files, HttpHandler echo) {
    return exchange -> (exchange.pathIs("/echo") ? echo : files).handle(exchange);
  }

  private static void echoBody(Exchange exchange) {
    exchange.begin(200, "application/octet-stream", exchange.contentLength());
    exchange.streamBody(exchange::write, exchange::end);
  }

  private static void echoBodyOnFiber(Exchange exchange) throws IOException {
    exchange.begin(200, "application/octet-stream", exchange.contentLength());
    checkEnd(exchange, exchange.input().transferTo(exchange.output()), exchange.contentLength());
  }

  private static void echoOnFiber(BlockingConnection client) throws IOException {
    DataInputStream in = new DataInputStream(client.inputStream());
    int length = in.readInt();
    int failAt = in.readInt();
    byte[] piece = new byte[20_000];
    int seen = 0;
    for (int count; (count = in.read(piece)) >= 0; seen += count) {
      client.write(piece, 0, Math.min(count, failAt - seen));
      if (seen + count >= failAt) {
        client.fail(asked());
        return;
      }
    }
    checkEnd(client, seen, length);
  }

  /** It has no stack trace, because the soak takes any that a server prints for a failure. */
  private static IOException asked() {
    IOException failure = new IOException("as the client asked");
    failure.setStackTrace(new StackTraceElement[0]);
    return failure;
  }

  /** A client ends its output only after the last byte. Otherwise it resets. */
  private static void checkEnd(Object stream, long seen, long length) {
    if (seen == length) return;
    System.out.println("! " + stream + " saw a clean end after " + seen + " bytes of " + length);
  }

  private static final class Echo implements Handler {
    private int length = -1;
    private int failAt;
    private int seen;

    @Override
    public void onData(Connection client, Input in) {
      if (length >= 0) {
        int count = Math.min(in.size(), failAt - seen);
        client.write(in, count);
        seen += count;
        if (seen == failAt) client.fail(asked());
      } else if (in.size() >= 8) {
        length = in.readInt();
        failAt = in.readInt();
      }
    }

    @Override
    public void onEnd(Connection client, Input rest) {
      checkEnd(client, seen, length);
      client.close();
    }
  }
}
