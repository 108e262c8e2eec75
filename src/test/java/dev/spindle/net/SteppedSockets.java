package dev.spindle.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A loop that the test steps, with a clock that it can put forward, and JDK sockets as peers. */
abstract class SteppedSockets {
  static final int FLOOD = 16 << 20;

  Loop loop;
  final List<String> reports = new ArrayList<>();
  final Recorder recorder = new Recorder();
  @TempDir Path folder;
  private final List<AutoCloseable> peers = new ArrayList<>();
  private long skippedNanos;

  record Link(Socket peer, Connection connection) {
    void send(String text) throws IOException {
      peer.getOutputStream().write(text.getBytes(UTF_8));
    }

    void reset() throws IOException {
      peer.setSoLinger(true, 0);
      peer.close();
    }
  }

  @BeforeEach
  void openLoop() throws Exception {
    loop = Loop.open(() -> System.nanoTime() + skippedNanos);
    loop.onError((problem, cause) -> reports.add(problem + (cause == null ? "" : ": " + cause)));
  }

  @AfterEach
  void closeAll() throws Exception {
    Hub hub = Hub.existing(loop);
    loop.close();
    for (AutoCloseable peer : peers) peer.close();
    assertThat(hub.pool.usedBytes()).as("pooled memory still taken").isZero();
  }

  <T extends AutoCloseable> T own(T peer) {
    peers.add(peer);
    return peer;
  }

  Link link(Handler handler) throws Exception {
    return link(Options.DEFAULT, handler);
  }

  Link link(Options options, Handler handler) throws Exception {
    AtomicReference<Connection> accepted = new AtomicReference<>();
    try (Listener listener = Net.listen(loop, Address.loopback(0), options, accepted::set)) {
      Socket peer = own(Rig.connect(listener.address()));
      until("it is accepted", () -> accepted.get() != null);
      accepted.get().handle(handler);
      loop.step();
      return new Link(peer, accepted.get());
    }
  }

  void until(String what, Callable<Boolean> condition) throws Exception {
    Await.stepUntil(loop, what, condition);
  }

  /** Runs blocking code of a peer's while the loop turns. */
  <T> T meanwhile(Callable<T> action) throws Exception {
    Future<T> result = Rig.inBackground(action);
    until("the peer is done", result::isDone);
    return result.get();
  }

  String receive(Socket peer, int count) throws Exception {
    return new String(meanwhile(() -> peer.getInputStream().readNBytes(count)), UTF_8);
  }

  ConnectionException closed(Recorder end) throws Exception {
    until("it closes", end.closed::isDone);
    return end.closed.get();
  }

  void pass(Duration time) {
    skippedNanos += time.toNanos();
    loop.step();
  }

  /** A loop that sleeps takes a few turns in this time however slow the machine is. */
  void assertSleeps() {
    long before = loop.turns();
    loop.after(Duration.ofMillis(40), loop::stop);
    loop.run();
    assertThat(loop.turns() - before).as("turns while idle").isLessThan(15);
  }
}
