package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.buffer.Input;
import dev.spindle.fiber.Fibers;
import dev.spindle.http.Exchange;
import dev.spindle.http.FileHandler;
import dev.spindle.http.Http;
import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.tls.Pki;
import dev.spindle.tls.Tls;
import dev.spindle.tls.TlsContext;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;

/**
 * The child of {@link InjectedFaultsTest}. For each seed it puts every kind of server and their
 * clients on a new loop, so that faults strike both ends, and checks what each of them saw.
 */
public final class FaultRound {
  private static final byte[] FILE = Rig.randomBytes(300_000);
  private static final int DATAGRAMS = 40;

  private record Site(Path folder, TlsContext server, TlsContext client) {}

  private final Site site;
  private final Loop loop;
  private final Random random;
  private final int size;
  private final List<Runnable> starts = new ArrayList<>();
  private final List<FaultClient> clients = new ArrayList<>();
  private final List<Recorder> echoes = new ArrayList<>();
  private final List<Listener> listeners = new ArrayList<>();
  private final List<DatagramEndpoint> endpoints = new ArrayList<>();
  private final List<Throwable> surprises = new ArrayList<>();
  private int datagramsBack;

  private FaultRound(Site site, Loop loop, long seed) {
    this.site = site;
    this.loop = loop;
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    size = 1 + random.nextInt(random.nextInt(4) == 0 ? 2000 : 600_000);
    loop.onError((problem, cause) -> {
      boolean injected = cause instanceof IOException || cause instanceof OutOfMemoryError;
      if (cause != null && !injected) surprises.add(cause);
    });
  }

  /** Takes a folder to serve, the first seed, and how many to run. */
  public static void main(String[] args) throws Exception {
    Site site =
        new Site(Path.of(args[0]), patient(Pki.server("SunJSSE")), patient(Pki.client("SunJSSE")));
    Files.write(site.folder.resolve("file"), FILE);
    // The JDK keeps descriptors of its own from the first virtual thread on.
    try (Loop loop = Loop.open()) {
      Fibers.spawn(loop, () -> {});
    }
    var descriptors = Probes.descriptors(site.folder);
    long first = Long.parseLong(args[1]);
    for (long seed = first; seed < first + Long.parseLong(args[2]); seed++) {
      System.out.println("seed " + seed);
      try (Loop loop = Loop.open()) {
        new FaultRound(site, loop, seed).run(seed);
      }
      // A worker may still be opening a file for a client that has gone.
      Await.until(
          "no descriptor is left", () -> descriptors.equals(Probes.descriptors(site.folder)));
    }
    Await.until(
        "all native memory is unmapped",
        () -> {
          System.gc();
          return Faults.mappedBytes() == 0;
        });
    Faults.printCounts();
  }

  /** A timeout would turn a hang into an error, which would pass for a reported cut. */
  private static TlsContext patient(TlsContext.Builder builder) throws IOException {
    return builder.handshakeTimeout(Duration.ofHours(1)).build();
  }

  private void run(long seed) throws Exception {
    serve();
    Faults.arm(seed);
    starts.forEach(Runnable::run);
    Hub hub = Hub.existing(loop);
    try {
      Await.stepUntil(loop, "every connection closes", () -> isQuiet(hub));
    } catch (AssertionError e) {
      throw new AssertionError(clients + " " + hub.connections(), e);
    }
    long cuts = Faults.disarm();
    listeners.forEach(Listener::close);
    Await.stepUntil(
        loop, "each is told", () -> listeners.stream().allMatch(l -> l.connections() == 0));
    assertThat(surprises).isEmpty();
    assertThat(clients.stream().filter(client -> !client.judge()))
        .as("clients that failed, with %d faults to excuse them", cuts)
        .hasSizeLessThanOrEqualTo((int) cuts);
    for (Recorder echo : echoes) {
      assertThat(Collections.frequency(echo.events, "close")).as("closes of an echo").isOne();
    }
    assertThat(hub.pool.usedBytes()).as("pooled bytes still taken").isZero();
  }

  private boolean isQuiet(Hub hub) {
    long dropped = endpoints.stream().mapToLong(each -> each.counts().sendDrops()).sum();
    return hub.connections().isEmpty()
        && clients.stream().allMatch(client -> client.closed.isDone())
        && datagramsBack + dropped == DATAGRAMS;
  }

  private void serve() throws IOException {
    UnaryOperator<Connection> plain = c -> c;
    UnaryOperator<Connection> tls = c -> Tls.client(c, site.client);
    Address echo = listen(this::echo);
    Address tlsEcho = listen(c -> echo(Tls.server(c, site.server)));
    stream("echo", echo, plain);
    stream("relay", listen(c -> Relay.between(c, Net.connect(loop, echo))), plain);
    stream("TLS", tlsEcho, tls);
    stream("TLS relay", listen(c -> Relay.between(c, Net.connect(loop, tlsEcho))), tls);
    web("HTTP", listen(c -> Http.serve(c, this::answer)), plain);
    web("HTTPS", listen(c -> Http.serve(Tls.server(c, site.server), this::answer)), tls);
    datagrams();
    Fibers.Service copy = peer -> peer.inputStream().transferTo(peer.outputStream());
    stream("fiber", listen(c -> Fibers.serve(c, copy)), plain);
    stream("transfer", listen(c -> Fibers.serve(c, peer -> peer.transferTo(peer))), plain);
    web("fiber HTTP", listen(c -> Http.serveOnFiber(c, this::answerOnFiber)), plain);
  }

  private Address listen(Callback<Connection> onAccept) throws IOException {
    Listener listener = Net.listen(loop, Address.loopback(0), onAccept);
    listeners.add(listener);
    return listener.address();
  }

  /** It takes whole records only, so that input is left over between reads. */
  private void echo(Connection accepted) {
    int record = 1 + random.nextInt(20_000);
    Recorder echo =
        new Recorder() {
          private int taken;

          @Override
          public void onData(Connection connection, Input in) {
            int count = in.size() - in.size() % record;
            taken += count;
            connection.write(in, count);
          }

          @Override
          public void onEnd(Connection connection, Input rest) {
            assertThat(taken + rest.size()).as("bytes before a clean end").isEqualTo(size);
            connection.write(rest);
            connection.close();
          }
        };
    echoes.add(echo);
    accepted.handle(echo);
  }

  private void answer(Exchange exchange) throws Exception {
    if (exchange.pathIs("/echo")) {
      exchange.begin(200, null, exchange.contentLength());
      exchange.streamBody(exchange::write, exchange::end);
    } else {
      new FileHandler("/", site.folder).handle(exchange);
    }
  }

  private void answerOnFiber(Exchange exchange) throws Exception {
    if (exchange.pathIs("/echo")) exchange.respond(200, null, exchange.body());
    else answer(exchange);
  }

  private byte[] payload(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  /** Each piece is written by a task of its own, which knows nothing of how the last one went. */
  private void stream(String name, Address server, UnaryOperator<Connection> layer) {
    byte[] sent = payload(size);
    int first = random.nextInt(size);
    ByteBuffer direct = ByteBuffer.allocateDirect(first).put(0, sent, 0, first);
    starts.add(() -> {
      Connection c = connect(new FaultClient(name, false, List.of(sent)), server, layer);
      loop.execute(() -> c.write(direct));
      loop.execute(() -> c.write(sent, first, size - first));
      loop.execute(c::end);
    });
  }

  private void web(String name, Address server, UnaryOperator<Connection> layer) {
    byte[] sent = payload(size);
    var client = new FaultClient(name, true, List.of(FILE, sent, FILE));
    String get = "GET /file HTTP/1.1\r\nHost: a\r\n";
    String post = "POST /echo HTTP/1.1\r\nHost: a\r\nContent-Length: " + size + "\r\n\r\n";
    starts.add(() -> {
      Connection c = connect(client, server, layer);
      loop.execute(() -> c.write(get + "\r\n" + post));
      loop.execute(() -> c.write(sent));
      loop.execute(() -> c.write(get + "Connection: close\r\n\r\n"));
    });
  }

  private Connection connect(FaultClient client, Address server, UnaryOperator<Connection> layer) {
    Connection connection = layer.apply(Net.connect(loop, server));
    connection.handle(client);
    clients.add(client);
    return connection;
  }

  /** Each datagram comes back whole and once, or is counted as dropped. */
  private void datagrams() throws IOException {
    DatagramEndpoint server = DatagramEndpoint.bind(loop, Address.loopback(0));
    DatagramEndpoint client = DatagramEndpoint.connect(loop, server.localAddress());
    Collections.addAll(endpoints, server, client);
    List<byte[]> owed = new ArrayList<>();
    server.handle(DatagramFixture.ECHO);
    client.handle(datagram -> {
      byte[] got = datagram.readBytes();
      assertThat(owed.removeIf(each -> Arrays.equals(each, got))).as("it was sent").isTrue();
      datagramsBack++;
    });
    for (int i = 0; i < DATAGRAMS; i++) {
      byte[] sent = payload(8 + random.nextInt(500));
      owed.add(sent);
      starts.add(() -> loop.execute(() -> client.peer().send(sent)));
    }
  }
}
