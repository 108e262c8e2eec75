package dev.spindle.net;

import static dev.spindle.net.DatagramFixture.ECHO;
import static dev.spindle.net.DatagramFixture.addressOf;
import static dev.spindle.net.DatagramFixture.send;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.spindle.net.DatagramFixture.Log;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Errno;
import dev.spindle.sys.ReceiveBatch;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import java.lang.management.ManagementFactory;
import java.net.DatagramSocket;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UdpTest {
  private final DatagramFixture net = new DatagramFixture();
  private final Log log = new Log();

  @AfterEach
  void close() {
    net.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1:0", "[::1]:0"})
  void datagramsOfEverySizeComeBackWhole(String local) throws Exception {
    Address server = net.bind(Address.parse(local), ECHO).localAddress();
    DatagramSocket client = net.jdk(local);
    for (int size : new int[] {0, 1, 2048, 2049, 65_507}) {
      send(client, server, Rig.randomBytes(size));
      assertThat(net.receive(client)).isEqualTo(Rig.randomBytes(size));
    }
    assertThat(net.reports).isEmpty();
  }

  @Test
  void emptyDatagramsAreEachDeliveredAndSentOnce() throws Exception {
    DatagramEndpoint server = net.bind(log);
    DatagramSocket client = net.jdk("0");
    for (int i = 0; i < 4; i++) send(client, server.localAddress(), new byte[0]);
    server.peer(addressOf(client)).send("");
    net.until("all arrive", () -> log.datagrams.size() == 4);
    assertThat(net.receive(client)).isEmpty();
    assertThat(net.sleeps()).isTrue();
    assertThat(server.counts()).isEqualTo(new DatagramEndpoint.Counts(4, 1, 0, 0, 0));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void runsKeepTheirBoundariesOrderAndPeers(int seed) throws Exception {
    Random random = new Random(seed);
    DatagramSocket jdk = net.jdk("0");
    DatagramEndpoint sender = net.bind(new Log());
    Peer toJdk = sender.peer(addressOf(jdk));
    Peer toSpindle = sender.peer(net.bind(log).localAddress());
    int[] sizes = {0, 1, 63, 64, 65, 1200, 9000};
    for (int round = 0; round < 30; round++) {
      List<byte[]> forJdk = new ArrayList<>();
      List<byte[]> forSpindle = new ArrayList<>();
      for (int run = 0, bytes = 0; run < 6; run++) {
        int size = sizes[random.nextInt(sizes.length)];
        boolean which = random.nextBoolean();
        for (int left = random.nextInt(80); left > 0 && (bytes += size + 500) < 90_000; left--) {
          byte[] content = new byte[size];
          random.nextBytes(content);
          (which ? forJdk : forSpindle).add(content);
          (which ? toJdk : toSpindle).send(ByteBuffer.wrap(content));
        }
      }
      for (byte[] expected : forJdk) assertThat(net.receive(jdk)).isEqualTo(expected);
      net.until("all arrive", () -> log.datagrams.size() >= forSpindle.size());
      assertThat(log.datagrams).containsExactlyElementsOf(forSpindle);
      log.datagrams.clear();
    }
  }

  @Test
  void aBurstCrossesTheKernelInOnePiece() throws Exception {
    DatagramEndpoint receiver = DatagramEndpoint.bind(net.loop, Address.loopback(0));
    Peer peer = net.connect(receiver.localAddress(), log).peer();
    for (int i = 0; i < 32; i++) peer.send(new byte[1200]);
    ReceiveBatch batch = new ReceiveBatch();
    net.until("it arrives", () -> batch.receive(receiver.descriptor(), ReceiveBatch.MIN_ROOM) > 0);
    assertThat(batch.length(0)).isEqualTo(32 * 1200);
    assertThat(batch.datagramLength(0)).isEqualTo(1200);
  }

  @Test
  void aBadDatagramCostsOnlyItself() throws Exception {
    DatagramEndpoint sender = net.bind(log);
    DatagramSocket client = net.jdk("0");
    Peer good = sender.peer(addressOf(client));
    Peer portZero = sender.peer(Address.loopback(0));
    good.send("a");
    good.send(new byte[65_508]);
    good.send("b");
    portZero.send("x");
    portZero.send("y");
    good.send("c");
    for (String text : List.of("a", "b", "c")) {
      assertThat(net.receive(client)).asString().isEqualTo(text);
    }
    net.turns(1);
    assertThat(log.failures.get(0))
        .hasMessageContaining("send to " + good)
        .hasMessageContaining("EMSGSIZE");
    assertThat(sender.counts().sendDrops()).isEqualTo(3);
  }

  @Test
  void anUnansweredSendIsToldAndTheSocketStaysOpen() throws Exception {
    DatagramSocket gone = net.jdk("0");
    Address address = addressOf(gone);
    DatagramEndpoint client = net.connect(address, log);
    gone.close();
    client.peer().send("lost");
    net.until("the refusal is told", () -> !log.failures.isEmpty());
    assertThat(log.errors()).containsExactly(Errno.ECONNREFUSED);
    DatagramSocket back = net.jdk(address.toString());
    client.peer().send("heard");
    assertThat(net.receive(back)).asString().isEqualTo("heard");
  }

  @Test
  void aPendingRefusalNeitherSpinsAPausedSocketNorEatsTheNextDatagram() throws Exception {
    DatagramSocket gone = net.jdk("0");
    Address address = addressOf(gone);
    DatagramEndpoint client = net.connect(address, log);
    gone.close();
    net.turns(1);
    client.pause();
    client.peer().send("lost");
    assertThat(net.sleeps()).isTrue();
    DatagramSocket back = net.jdk(address.toString());
    client.peer().send("heard");
    assertThat(net.receive(back)).asString().isEqualTo("heard");
    assertThat(log.errors()).containsExactly(Errno.ECONNREFUSED);
  }

  @Test
  void aPauseInTheMiddleOfARunLosesNothingWhileOthersReceive() throws Exception {
    DatagramEndpoint slow =
        net.bind(datagram -> {
          log.onDatagram(datagram);
          datagram.endpoint().pause();
        });
    Log other = new Log();
    DatagramEndpoint sender = net.bind(new Log());
    Peer toOther = sender.peer(net.bind(other).localAddress());
    for (int i = 0; i < 5; i++) sender.peer(slow.localAddress()).send("n" + i);
    for (int i = 1; i <= 5; i++) {
      int wanted = i;
      net.until("one more arrives", () -> log.datagrams.size() >= wanted);
      toOther.send("overwrites a shared buffer");
      net.until("the other hears", () -> other.datagrams.size() == wanted);
      assertThat(log.datagrams).hasSize(wanted);
      slow.resume();
    }
    assertThat(log.texts()).containsExactly("n0", "n1", "n2", "n3", "n4");
  }

  @Test
  void aFloodIsHandledABudgetAtATime() throws Exception {
    DatagramEndpoint server = net.bind(log);
    Peer peer = net.connect(server.localAddress(), new Log()).peer();
    for (int i = 0; i < 1000; i++) peer.send("x");
    int[] before = {0};
    net.until(
        "all arrive",
        () -> {
          assertThat(log.datagrams.size() - before[0]).isLessThanOrEqualTo(256);
          before[0] = log.datagrams.size();
          return before[0] + server.counts().kernelDrops() == 1000;
        });
  }

  @Test
  void aSenderThatNeverMeetsAFullSocketStillYields() throws Exception {
    Peer peer = net.connect(addressOf(net.jdk("0")), log).peer();
    int count = 0;
    for (; peer.isWritable() && count < 100_000; count++) peer.send("x");
    assertThat(count).isEqualTo(1024);
    net.until("it may go on", () -> log.drains == 1);
    assertThat(peer.isWritable()).isTrue();
  }

  @Test
  void whatOverflowsTheKernelsBufferIsCounted() throws Exception {
    Options small = Options.DEFAULT.socketOption(SocketOption.SO_RCVBUF, 4096);
    DatagramEndpoint server = DatagramEndpoint.bind(net.loop, Address.loopback(0), small);
    DatagramSocket client = net.jdk("0");
    for (int i = 0; i < 100; i++) send(client, server.localAddress(), new byte[1000]);
    server.handle(log);
    net.until("all is counted", () -> server.counts().kernelDrops() + log.datagrams.size() == 100);
    server.close();
    assertThat(server.counts().kernelDrops()).isGreaterThan(50);
  }

  @Test
  void aKeptDatagramThrowsAndAKeptPeerAnswers() throws Exception {
    List<Datagram> kept = new ArrayList<>();
    List<Peer> peers = new ArrayList<>();
    DatagramEndpoint server =
        net.bind(datagram -> {
          for (Datagram earlier : kept) {
            assertThatThrownBy(earlier::size).isInstanceOf(IllegalStateException.class);
          }
          kept.add(datagram);
          peers.add(datagram.peer());
        });
    DatagramSocket first = net.jdk("0");
    for (DatagramSocket from : List.of(first, net.jdk("0"), first)) {
      send(from, server.localAddress(), new byte[1]);
    }
    net.until("all arrive", () -> peers.size() == 3);
    assertThatThrownBy(kept.get(0)::readByte).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> kept.get(0).reply("x")).hasMessageContaining("keep its peer()");
    assertThat(peers.get(0))
        .isSameAs(peers.get(2))
        .isNotEqualTo(peers.get(1))
        .isEqualTo(server.peer(addressOf(first)));
    peers.get(0).send("late");
    assertThat(net.receive(first)).asString().isEqualTo("late");
    assertThatThrownBy(() -> Await.result(Rig.inBackground(() -> peers.get(0).send("x"))))
        .hasMessageContaining("loop.execute");
  }

  @Test
  void aReplyCanWaitForBlockingWork() throws Exception {
    var loop = net.loop;
    var endpoint = DatagramEndpoint.bind(loop, Address.loopback(0));
    endpoint.handle(datagram -> {
      Peer peer = datagram.peer();
      String key = datagram.readString();
      loop.offload(
          () -> lookUp(key), (value, failure) -> peer.send(failure == null ? value : "error"));
    });
    DatagramSocket client = net.jdk("0");
    send(client, endpoint.localAddress(), "key".getBytes(UTF_8));
    assertThat(net.receive(client)).asString().isEqualTo("value of key");
  }

  private static String lookUp(String key) {
    return "value of " + key;
  }

  @Test
  void aHandlerThatThrowsLosesOneDatagramAndIsReportedSparingly() throws Exception {
    DatagramEndpoint server = net.bind(datagram -> datagram.reply("n" + datagram.readInt()));
    DatagramSocket client = net.jdk("0");
    for (int size : new int[] {1, 2, 4}) send(client, server.localAddress(), new byte[size]);
    assertThat(net.receive(client)).asString().isEqualTo("n0");
    assertThat(net.reports).singleElement().asString().contains("wanted 4 bytes");
  }

  @Test
  void closingFromTheHandlerSendsTheReplyAndFreesThePort() throws Exception {
    Log closer =
        new Log() {
          @Override
          public void onDatagram(Datagram datagram) throws Exception {
            datagram.reply("bye");
            datagram.endpoint().close();
            super.onDatagram(datagram);
            assertThat(closes).isZero();
            assertThat(datagram.reply("late")).isFalse();
          }
        };
    DatagramEndpoint server = net.bind(closer);
    DatagramSocket client = net.jdk("0");
    for (String text : List.of("1", "2")) send(client, server.localAddress(), text.getBytes(UTF_8));
    assertThat(net.receive(client)).asString().isEqualTo("bye");
    net.bind(server.localAddress(), log);
    server.close();
    net.loop.close();
    assertThat(closer.texts()).containsExactly("1");
    assertThat(closer.closes).isOne();
    assertThat(net.reports).isEmpty();
  }

  @Test
  void theLoopFlushesAndClosesItsEndpoints() throws Exception {
    DatagramSocket other = net.jdk("0");
    DatagramEndpoint endpoint = net.connect(addressOf(other), log);
    net.loop.after(Duration.ofDays(1), endpoint::close);
    endpoint.peer().send("last");
    net.loop.close();
    assertThat(log.closes).isOne();
    assertThat(endpoint.counts().sent()).isOne();
    assertThat(endpoint.peer().send("late")).isFalse();
    assertThat(net.jdk(endpoint.localAddress().toString()).isBound()).isTrue();
  }

  @Test
  void mistakesAreNamed() throws Exception {
    DatagramEndpoint bound = net.bind(log);
    assertThatThrownBy(() -> net.bind(bound.localAddress(), log)).hasMessageContaining("in use");
    assertThatThrownBy(bound::peer).hasMessageContaining("not connected");
    assertThatThrownBy(() -> bound.peer(Address.parse("[::1]:1"))).hasMessageContaining("family");
    assertThatThrownBy(() -> bound.peer(Address.parse("localhost:1")))
        .hasMessageContaining("offload");
    assertThatThrownBy(() -> bound.peer(bound.localAddress()).sendDescriptors(new byte[1], 0))
        .hasMessageContaining("only a Unix socket");
    BoundSocket stream = BoundSocket.bind(Address.loopback(0), Sockets.STREAM, Options.DEFAULT);
    assertThatThrownBy(() -> DatagramEndpoint.open(net.loop, stream, Options.DEFAULT))
        .hasMessageContaining("not a datagram socket");
  }

  @Test
  void echoingToNewPeersAllocatesOnlyTheViews() throws Exception {
    DatagramEndpoint server = net.bind(ECHO);
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long allocated = 0;
    for (int round = 0; round < 60; round++) {
      List<DatagramChannel> clients = new ArrayList<>();
      for (int i = 0; i < 20; i++) {
        clients.add(DatagramChannel.open().bind(Address.loopback(0).toInet()));
        clients.get(i).send(ByteBuffer.allocate(64), server.localAddress().toInet());
      }
      long before = threads.getCurrentThreadAllocatedBytes();
      net.loop.step();
      if (round >= 10) allocated += threads.getCurrentThreadAllocatedBytes() - before;
      for (DatagramChannel client : clients) client.close();
    }
    assertThat(server.counts().sent()).isGreaterThan(1000);
    // A view takes 32 bytes. The smallest object would add 16 for each of a thousand datagrams.
    assertThat(allocated).isLessThan(32_000 + 8000);
  }

  @Test
  void anEndpointWaitsForAConnectionThatItHasOverfilled() throws Exception {
    Net.Pair pair = Net.pair(net.loop, Options.DEFAULT);
    Recorder reader = new Recorder();
    pair.client().handle(reader);
    pair.client().pause();
    byte[] bulk = new byte[4 << 20];
    DatagramEndpoint server = net.bind(datagram -> pair.server().write(bulk));
    DatagramSocket client = net.jdk("0");
    for (int i = 0; i < 3; i++) send(client, server.localAddress(), new byte[1]);
    net.until("one is handled", () -> server.counts().received() > 0);
    assertThat(net.sleeps()).isTrue();
    assertThat(server.counts().received()).isOne();
    pair.client().resume();
    net.until("all are passed on", () -> reader.bytes.size() == 3 * bulk.length);
    assertThat(net.reports).isEmpty();
  }

  @Test
  void anEndpointWaitsForABroadcastThatIsBehind() throws Exception {
    Net.Pair pair = Net.pair(net.loop, Options.DEFAULT);
    pair.client().handle((c, in) -> in.skip(in.size()));
    Broadcast room = new Broadcast(Broadcast.Policy.DROP, 0);
    room.subscribe(pair.server());
    byte[] bulk = new byte[2 << 20];
    DatagramEndpoint server = net.bind(datagram -> room.publish(bulk));
    DatagramSocket client = net.jdk("0");
    for (int i = 0; i < 40; i++) send(client, server.localAddress(), new byte[1]);
    net.until("all are published", () -> server.counts().received() == 40);
    assertThat(net.reports).isEmpty();
  }
}
