package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.loop.LoopGroup;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Connections on their way from the loop that accepts to another, while either loop stops. */
class HandOffTest {
  private static final int CLIENTS = 12;

  private final List<String> reports = new CopyOnWriteArrayList<>();

  /** A path, because a port could pass to another process while clients still call it. */
  private Path path;

  @Test
  void eachConnectionIsClosedOnceAndNoClientIsLeftWaiting(@TempDir Path folder) throws Exception {
    path = folder.resolve("socket");
    Random random = new Random(1);
    race(random);
    Map<Integer, String> before = Probes.descriptors();
    for (int round = 0; round < 100; round++) race(random);
    assertThat(before).containsAllEntriesOf(Probes.descriptors());
    assertThat(reports).isEmpty();
  }

  private void race(Random random) throws Exception {
    List<Recorder> served = new CopyOnWriteArrayList<>();
    Semaphore connected = new Semaphore(0);
    Listener listener;
    Future<List<SocketChannel>> clients;
    CompletableFuture<Void> drained = CompletableFuture.completedFuture(null);
    try (LoopGroup group =
        LoopGroup.start(
            3, loop -> loop.onError((problem, cause) -> reports.add(problem + ": " + cause)))) {
      listener =
          Net.listen(
              group,
              Address.unix(path.toString()),
              connection -> {
                Recorder recorder = new Recorder();
                served.add(recorder);
                connection.handle(recorder);
              });
      clients = Rig.inBackground(() -> connect(connected));
      connected.acquire(random.nextInt(CLIENTS));
      group.loops().get(random.nextInt(3)).stop();
      if (random.nextBoolean()) drained = listener.shutdown(Duration.ZERO);
      else if (random.nextBoolean()) listener.close();
    }
    Await.result(drained);
    assertThat(listener.connections()).isZero();
    for (Recorder recorder : served) {
      assertThat(recorder.events).endsWith("close").containsOnlyOnce("close");
    }
    for (SocketChannel client : Await.result(clients)) {
      try (client) {
        client.configureBlocking(false);
        assertThat(client.read(ByteBuffer.allocate(1))).isEqualTo(-1);
      } catch (IOException _) {
        // A reset: it was still in the backlog.
      }
    }
  }

  private List<SocketChannel> connect(Semaphore connected) {
    List<SocketChannel> clients = new ArrayList<>();
    try {
      for (; clients.size() < CLIENTS; connected.release()) {
        clients.add(SocketChannel.open(UnixDomainSocketAddress.of(path)));
      }
    } catch (IOException _) {
      // The listener has gone.
    }
    return clients;
  }
}
