package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.buffer.Input;
import dev.spindle.codec.Decoder;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import dev.spindle.net.Listener;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ServeTest extends OnFibers {
  private static void shout(BlockingConnection peer) throws Exception {
    var lines = Decoder.lines(1024);
    for (String line; (line = peer.read(lines)) != null; ) peer.write(line + "!\n");
  }

  @Test
  void aServiceAnswersPipelinedLinesAndItsReturnCloses() throws Exception {
    Address server = serve(ServeTest::shout);
    assertThat(exchange(server, "a\n".repeat(5000))).isEqualTo("a!\n".repeat(5000));
  }

  @Test
  void aFailureIsAResetAfterEarlierRepliesEvenIfUnwindingClosedTheStream() throws Exception {
    Address server =
        serve(peer -> {
          try (OutputStream out = peer.outputStream()) {
            out.write('a');
            throw new IllegalStateException("a bug");
          }
        });
    try (Socket client = Rig.connect(server)) {
      assertThat(client.getInputStream().read()).isEqualTo('a');
      assertThatThrownBy(client.getInputStream()::read).isInstanceOf(SocketException.class);
    }
    assertThat(takeReport()).contains("a bug");
  }

  @Test
  void aServiceThatStartsAfterTheCloseHearsOfIt() throws Exception {
    CompletableFuture<Exception> heard = new CompletableFuture<>();
    Fibers.Service late =
        peer -> {
          try {
            peer.read(new byte[1]);
          } catch (ConnectionException e) {
            heard.complete(e);
          }
        };
    Handler first =
        new Handler() {
          @Override
          public void onData(Connection c, Input in) {
            c.abort();
          }

          @Override
          public void onClose(Connection c, ConnectionException failure) {
            loop.execute(() -> Fibers.serve(c, late));
          }
        };
    try (Socket client = Rig.connect(rig.listen(c -> c.handle(first)).address())) {
      client.getOutputStream().write('a');
      assertThat(Await.result(heard)).hasMessageContaining("aborted");
    }
  }

  @Test
  void anOverlongLineIsReportedOnceAndNotAsABug() throws Exception {
    Address server = serve(ServeTest::shout);
    assertThatThrownBy(() -> exchange(server, "x".repeat(2000)))
        .isInstanceOf(SocketException.class);
    assertThat(takeReport()).contains("1024").doesNotContain("threw");
  }

  @Test
  void aCloseByAnotherFiberIsACleanEnd() throws Exception {
    Address server =
        serve(peer -> {
          Fibers.spawn(
              loop,
              () -> {
                peer.write("goodbye");
                peer.close();
              });
          peer.awaitInput();
        });
    try (Socket client = Rig.connect(server)) {
      assertThat(client.getInputStream().readAllBytes()).asString().isEqualTo("goodbye");
    }
  }

  @Test
  void cancellingAServiceResetsItsConnectionQuietly() throws Exception {
    CompletableFuture<Fiber<?>> serving = new CompletableFuture<>();
    Listener server = rig.listen(c -> serving.complete(Fibers.serve(c, p -> Fibers.sleep(LONG))));
    try (Socket client = Rig.connect(server.address())) {
      Await.result(serving).cancel();
      assertThatThrownBy(client.getInputStream()::read).isInstanceOf(SocketException.class);
    }
  }

  @Test
  void aServiceSeesItsListenerShutDown() throws Exception {
    Fibers.Service patient =
        peer -> {
          peer.write("x");
          while (!peer.isShuttingDown()) Fibers.sleep(BRIEF);
        };
    Listener server = rig.listen(c -> Fibers.serve(c, patient));
    try (Socket client = Rig.connect(server.address())) {
      assertThat(client.getInputStream().read()).isEqualTo('x');
      server.shutdown(LONG);
      assertThat(client.getInputStream().read()).isEqualTo(-1);
    }
  }

  @Test
  void aFiberAcceptsUntilItsListenerCloses() throws Exception {
    var listener = rig.call(() -> BlockingListener.open(loop, Address.loopback(0)));
    Fiber<Void> acceptor =
        parked(() -> {
          while (true) {
            Connection accepted = listener.accept();
            Fibers.serve(accepted, peer -> peer.transferTo(peer));
          }
        });
    ping(listener.address());
    ping(listener.address());
    rig.run(listener::close);
    assertThat(failure(acceptor))
        .isInstanceOf(SocketException.class)
        .hasMessageEndingWith("closed");
  }

  @Test
  void aFiberThatAlwaysHasInputGivesWay() throws Exception {
    AtomicLong read = new AtomicLong();
    AtomicLong longestRun = new AtomicLong();
    Address sink =
        serve(peer -> {
          long turn = -1;
          long run = 0;
          for (byte[] one = new byte[1]; peer.read(one) > 0; read.incrementAndGet()) {
            run = turn == loop.turns() ? run + 1 : 0;
            turn = loop.turns();
            longestRun.accumulateAndGet(run, Math::max);
          }
        });
    Address echo = serve(OnFibers::echo);
    try (Socket streamer = Rig.connect(sink)) {
      Future<?> stream =
          Rig.inBackground(() -> {
            streamer.getOutputStream().write(new byte[256 << 10]);
            return null;
          });
      for (int i = 0; i < 10; i++) ping(echo);
      Await.result(stream);
      Await.until("all is read", () -> read.get() == 256 << 10);
    }
    assertThat(longestRun.get()).isBetween(1L, 1024L);
  }

  @Test
  void fibersThatNeverWaitForIoStarveNeitherSocketsNorTimers() throws Exception {
    AtomicBoolean stop = new AtomicBoolean();
    Channel<Integer> channel = new Channel<>(loop, 1);
    Fiber<Void> busy =
        spawn(() -> {
          try (Scope scope = Scope.open()) {
            scope.spawn(() -> repeat(() -> channel.send(1)));
            scope.spawn(() -> repeat(channel::receive));
            scope.spawn(() -> repeat(Fibers::yield));
            scope.spawn(() -> repeat(() -> Fibers.spawn(loop, () -> 1).join()));
            while (!stop.get()) Fibers.sleep(BRIEF);
          }
        });
    Address echo = serve(OnFibers::echo);
    for (int i = 0; i < 10; i++) ping(echo);
    stop.set(true);
    result(busy);
  }

  private static void repeat(Fibers.Task step) throws Exception {
    while (true) step.run();
  }
}
