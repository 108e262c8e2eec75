package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.sys.Address;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Two ends of a connection on a loop that the test steps, with a clock that it can move. */
public abstract class ConnectionFixture {
  protected Loop loop;
  protected final List<String> reports = new ArrayList<>();
  @TempDir protected Path folder;
  final Recorder client = new Recorder();
  final Recorder server = new Recorder();
  long skippedNanos;

  /** Returns two joined connections that have no handlers. It may step the loop. */
  protected abstract Net.Pair open(Options options) throws Exception;

  /** A Unix socket has no reset, so its peer sees an abort as an end. */
  protected boolean carriesResets() {
    return true;
  }

  @BeforeEach
  void openLoop() throws Exception {
    loop = Loop.open(() -> System.nanoTime() + skippedNanos);
    loop.onError((problem, cause) -> reports.add(problem + ": " + cause));
  }

  @AfterEach
  void closeLoop() {
    Hub hub = Hub.existing(loop);
    loop.close();
    assertThat(hub.pool.usedBytes()).as("pooled memory still taken").isZero();
  }

  /** Connects over a real socket at an address. */
  protected Net.Pair connect(Address address, Options options) throws Exception {
    return connect(loop, address, options);
  }

  static Net.Pair connect(Loop loop, Address address, Options options) throws Exception {
    AtomicReference<Connection> accepted = new AtomicReference<>();
    try (Listener listener = Net.listen(loop, address, options, accepted::set)) {
      Connection connecting = Net.connect(loop, listener.address(), options);
      Await.stepUntil(loop, "it is accepted", () -> accepted.get() != null);
      return new Net.Pair(connecting, accepted.get());
    }
  }

  Net.Pair open(Options options, Handler onClient, Handler onServer) throws Exception {
    Net.Pair pair = open(options);
    pair.client().handle(onClient);
    pair.server().handle(onServer);
    return pair;
  }

  Net.Pair open(Handler onServer) throws Exception {
    return open(Options.DEFAULT, client, onServer);
  }

  protected void until(String what, Callable<Boolean> condition) throws Exception {
    Await.stepUntil(loop, what, condition);
  }

  ConnectionException closed(Recorder end) throws Exception {
    until("it closes", end.closed::isDone);
    return end.closed.get();
  }

  /** Lets a second pass with each step. */
  ConnectionException closedInTime(Recorder end) throws Exception {
    until("a timeout closes it", () -> (skippedNanos += 1_000_000_000) < 0 || end.closed.isDone());
    return end.closed.get();
  }

  void steps(int count) {
    for (int i = 0; i < count; i++) loop.step();
  }
}
