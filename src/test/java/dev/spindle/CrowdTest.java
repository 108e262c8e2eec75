package dev.spindle;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.tls.Pki;
import dev.spindle.tls.Tls;
import dev.spindle.tls.TlsContext;
import java.io.BufferedInputStream;
import java.io.InputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A server with a 64 MB heap and default limits, 10,000 clients that behave badly, and one that
 * behaves well throughout. That one must keep its connection, and be able to make new ones.
 */
@Tag("slow")
@Timeout(900)
class CrowdTest {
  private static final int CLIENTS = 10_000;

  // Handshakes are dear, so their crowd and its server's heap are smaller unless asked for.
  private static final boolean FULL = Boolean.getBoolean("spindle.fullCrowd");
  private static final int TLS_CLIENTS = FULL ? CLIENTS : 1250;
  private static final int TLS_HEAP_MEGABYTES = FULL ? 64 : 16;

  /** The server's limit, its heap, and room for the JVM and for free blocks of other sizes. */
  private static final long MAX_RESIDENT_BYTES = 400 << 20;

  private static final String LINE = "0123456789".repeat(800) + "\n";
  private static final String ENDLESS = "x".repeat(4500);

  private final AtomicInteger served = new AtomicInteger();
  private volatile boolean over;
  private String kind;
  private Child server;
  private Address address;
  private SSLContext tls;
  private Future<?> regular;
  private int printedBefore;

  @ParameterizedTest
  @ValueSource(strings = {"echo", "fiber", "lines"})
  void anEchoServesOneClientAmongTenThousandBadOnes(String kind) throws Exception {
    start(kind, 64);
    try (Crowd crowd = crowd(CLIENTS)) {
      crowd.send(bytes("x"), 2);
      assertThat(crowd.remaining()).as("clients that trickle and fit").isEqualTo(CLIENTS);
      crowd.send(bytes(ENDLESS), 2);
      overwhelm(crowd.stopReading(), kind.equals("lines") ? LINE : ENDLESS.repeat(3));
    }
  }

  @Test
  void httpServesOneClientAmongTenThousandBadOnes() throws Exception {
    start("http", 64);
    try (Crowd crowd = crowd(CLIENTS)) {
      crowd.send(bytes("GET / HTTP/1.1\r\nName: "), 1).send(bytes("x"), 2);
      assertThat(crowd.remaining()).as("clients that trickle and fit").isEqualTo(CLIENTS);
      overwhelm(crowd, ENDLESS);
    }
    try (Crowd crowd = crowd(CLIENTS)) {
      overwhelm(crowd.stopReading(), post(LINE));
    }
  }

  @Test
  void requestsWithLongHeadsAndBodiesThatTrickleDoNotFillTheHeap() throws Exception {
    start("http", 64);
    String head = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\nName: " + "x".repeat(8000);
    try (Crowd crowd = crowd(CLIENTS)) {
      overwhelm(crowd.send(bytes(head + "\r\n\r\n"), 1), "x");
    }
  }

  @Test
  void bodiesWithoutEndDoNotKeepAnotherOut() throws Exception {
    start("http", 64);
    try (Crowd crowd = crowd(CLIENTS)) {
      crowd.send(bytes("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9999999\r\n\r\n"), 1);
      overwhelm(crowd, ENDLESS);
    }
  }

  @Test
  void tlsServesOneClientAmongTenThousandThatTrickleAHello() throws Exception {
    start("tls", 64);
    try (Crowd crowd = crowd(CLIENTS)) {
      overwhelm(crowd.send(new byte[] {22, 3, 1, 63, 0, 1}, 1).send(bytes("x"), 1), ENDLESS);
    }
  }

  @Test
  void handshakesThatAreNeverFinishedDoNotFillTheHeap() throws Exception {
    start("tls", TLS_HEAP_MEGABYTES);
    SSLEngine engine = tls.createSSLEngine();
    engine.setUseClientMode(true);
    ByteBuffer hello = ByteBuffer.allocate(engine.getSession().getPacketBufferSize());
    engine.wrap(ByteBuffer.allocate(0), hello);
    try (Crowd crowd = crowd(TLS_CLIENTS)) {
      crowd.send(Arrays.copyOf(hello.array(), hello.position()), 1);
      Await.until("some are cut off", () -> crowd.send(new byte[0], 1).remaining() < TLS_CLIENTS);
    }
  }

  @Test
  void tlsServesOneClientAmongThousandsThatNeverRead() throws Exception {
    start("tls", TLS_HEAP_MEGABYTES);
    TlsContext context = Pki.client("SunJSSE").build();
    try (Crowd crowd = new Crowd(this::awaitService)) {
      crowd.join(address, TLS_CLIENTS, c -> Tls.client(c, context));
      crowd.send(bytes("x"), 2).send(bytes(ENDLESS), 1);
      assertThat(crowd.remaining()).as("sessions that are kept").isLessThan(TLS_CLIENTS);
      crowd.stopReading().send(bytes(LINE), 5);
    }
  }

  private void start(String kind, int heapMegabytes) throws Exception {
    Child.require(Descriptors.limit() > CLIENTS + 1000, "the descriptor limit is too low");
    this.kind = kind;
    List<String> args = new ArrayList<>(List.of("-Xmx" + heapMegabytes + "m"));
    args.addAll(List.of("-XX:MaxDirectMemorySize=8m", "-XX:+ExitOnOutOfMemoryError"));
    args.addAll(List.of(CrowdServer.class.getName(), kind));
    if (kind.equals("tls")) {
      Pki.local();
      args.addAll(List.of(Pki.file("local.pem").toString(), Pki.file("local.key").toString()));
      tls = Pki.jdk("TLS");
    }
    server = Child.java(args.toArray(String[]::new));
    address = server.address();
    regular = Rig.inBackground(this::keepAsking);
    awaitService();
  }

  @AfterEach
  void theServerIsStillWell() throws Exception {
    if (server == null) return;
    try (Child child = server) {
      over = true;
      assertThat(child.out()).doesNotContain("fault", "OutOfMemoryError");
      Await.result(regular);
      visit();
      assertThat(Probes.residentBytes(child.process().pid())).isLessThan(MAX_RESIDENT_BYTES);
    }
  }

  private Crowd crowd(int size) throws Exception {
    Crowd crowd = new Crowd(this::awaitService).join(address, size, c -> c);
    printedBefore = server.out().length();
    return crowd;
  }

  /**
   * Sends until the server has had to cut clients off, and then once more. On a slow machine a
   * timeout may get there before the memory limit does.
   */
  private void overwhelm(Crowd crowd, String piece) throws Exception {
    for (int round = 0; server.out().indexOf("evicted", printedBefore) < 0; round++) {
      if (crowd.remaining() == 0) return;
      assertThat(round).as("rounds that reached no limit").isLessThan(30);
      crowd.send(bytes(piece), 1);
    }
    crowd.send(bytes(piece), 1);
  }

  /** Waits until the regular client has been served again, and so has a new one. */
  private void awaitService() {
    int before = served.get();
    try {
      Await.until("the regular is served", () -> served.get() > before || regular.isDone());
      if (regular.isDone()) regular.get();
      visit();
    } catch (Exception e) {
      throw new AssertionError("a well-behaved client was not served", e);
    }
  }

  private Void keepAsking() throws Exception {
    try (Socket socket = connect()) {
      while (!over) {
        ask(socket);
        served.incrementAndGet();
      }
    }
    return null;
  }

  private void visit() throws Exception {
    try (Socket socket = connect()) {
      ask(socket);
    }
  }

  private Socket connect() throws Exception {
    Socket plain = Rig.connect(address);
    if (tls == null) return plain;
    return tls.getSocketFactory().createSocket(plain, "localhost", address.port(), true);
  }

  /** The request comes in two parts, so the server mostly holds some of it, as it does the rest. */
  private void ask(Socket socket) throws Exception {
    byte[] request = bytes(kind.equals("http") ? post(LINE) : LINE);
    int first = request.length - 100;
    socket.getOutputStream().write(request, 0, first);
    LockSupport.parkNanos(2_000_000);
    socket.getOutputStream().write(request, first, 100);
    InputStream in = new BufferedInputStream(socket.getInputStream());
    if (kind.equals("http")) {
      StringBuilder head = new StringBuilder();
      for (int c; head.indexOf("\r\n\r\n") < 0 && (c = in.read()) >= 0; ) head.append((char) c);
      assertThat(head).startsWith("HTTP/1.1 200");
    }
    assertThat(in.readNBytes(LINE.length())).isEqualTo(bytes(LINE));
  }

  private static String post(String body) {
    return "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: " + body.length() + "\r\n\r\n" + body;
  }

  private static byte[] bytes(String text) {
    return text.getBytes(US_ASCII);
  }
}
