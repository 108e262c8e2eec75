package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.sys.Address;
import dev.spindle.sys.SocketOption;
import dev.spindle.tls.Pki;
import dev.spindle.tls.Tls;
import dev.spindle.tls.TlsContext;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;

/** One try of a property: a stepped loop, a clock that moves only when told, and connections. */
final class Stage implements AutoCloseable {
  enum Medium {
    MEMORY,
    UNIX,
    TCP,
    TLS_IN_MEMORY,
    TLS_ON_TCP;

    boolean isTls() {
      return name().startsWith("TLS");
    }
  }

  /** No timeout rescues a connection that hangs, and a few writes fill the kernel. */
  static final Options PATIENT =
      Options.DEFAULT
          .connectTimeout(Options.NEVER)
          .stallTimeout(Options.NEVER)
          .lingerTimeout(Options.NEVER)
          .socketOption(SocketOption.SO_SNDBUF, 96 * 1024)
          .socketOption(SocketOption.SO_RCVBUF, 96 * 1024);

  private static TlsContext tlsClient;
  private static TlsContext tlsServer;

  long nanos;
  final Loop loop = Loop.open(() -> nanos);

  /** What the loop has caught, which includes assertions that failed in callbacks. */
  private final List<Throwable> caught = new ArrayList<>();

  private boolean stepping;

  Stage() throws IOException {
    loop.onError((problem, cause) -> {
      if (cause != null) caught.add(cause);
    });
  }

  Net.Pair open(Medium medium, Options options) throws Exception {
    Net.Pair plain =
        switch (medium) {
          case MEMORY, TLS_IN_MEMORY -> Net.pair(loop, options);
          case UNIX -> ConnectionFixture.connect(loop, unusedName(), options);
          case TCP, TLS_ON_TCP -> ConnectionFixture.connect(loop, Address.loopback(0), options);
        };
    if (!medium.isTls()) return plain;
    if (tlsServer == null) {
      tlsClient = Pki.client("SunJSSE").handshakeTimeout(Options.NEVER).build();
      tlsServer = Pki.server("SunJSSE").handshakeTimeout(Options.NEVER).build();
    }
    return new Net.Pair(
        Tls.client(plain.client(), tlsClient, "localhost"), Tls.server(plain.server(), tlsServer));
  }

  private static Address unusedName() {
    return Address.unix("@spindle-" + UUID.randomUUID());
  }

  boolean isStepping() {
    return stepping;
  }

  void step(Duration maxWait) {
    stepping = true;
    loop.step(maxWait);
    stepping = false;
    checkCallbacks();
  }

  /** Steps, and lets time pass for the short waits that are part of closing. */
  void until(Object what, Callable<Boolean> condition) throws Exception {
    long start = System.nanoTime();
    for (int steps = 0; !condition.call(); steps++) {
      if (System.nanoTime() - start > Await.PATIENCE.toNanos()) {
        throw new AssertionError("it hangs: " + what);
      }
      nanos += 50_000_000;
      step(Duration.ofMillis(steps < 50 ? 0 : 1));
    }
  }

  private void checkCallbacks() {
    if (caught.isEmpty()) return;
    Throwable first = caught.get(0);
    caught.clear();
    throw new AssertionError(first.getMessage(), first);
  }

  @Override
  public void close() {
    Hub hub = Hub.existing(loop);
    stepping = true;
    loop.close();
    checkCallbacks();
    assertThat(hub.pool.usedBytes()).as("pooled memory still taken").isZero();
  }
}
