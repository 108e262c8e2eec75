package dev.spindle.net;

import static dev.spindle.net.DatagramFixture.ECHO;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.net.DatagramFixture.Log;
import dev.spindle.support.Child;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Errno;
import dev.spindle.sys.Memory;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Unix sockets push back as UDP on loopback never does, so the queue is tested here too. */
class UnixDatagramTest {
  private final DatagramFixture net = new DatagramFixture();
  private final Log log = new Log();
  private final Log senderLog = new Log();
  @TempDir Path folder;

  @AfterEach
  void close() {
    net.close();
  }

  private static Address fresh() {
    return Address.unix("@spindle-" + UUID.randomUUID());
  }

  private DatagramEndpoint deaf() throws Exception {
    return DatagramEndpoint.bind(net.loop, fresh());
  }

  private static byte[] numbered(int number) {
    return ByteBuffer.allocate(1000).putInt(number).putInt(996, number).array();
  }

  private void awaitInOrder(int count) throws Exception {
    net.until("all arrive", () -> log.datagrams.size() == count);
    for (int i = 0; i < count; i++) assertThat(log.datagrams.get(i)).isEqualTo(numbered(i));
  }

  @Test
  void unusualNamesAreExact() throws Exception {
    String stem = fresh().host();
    String longest = stem + "x".repeat(108 - stem.length());
    for (String name : List.of(stem, stem + "\0", stem + "\0é😀", longest)) {
      net.bind(Address.unix(name), datagram -> datagram.reply(name));
      net.connect(Address.unix(name), log).peer().send("who?");
      net.until("it answers", () -> log.texts().contains(name));
    }
    assertThat(log.datagrams).hasSize(4);
  }

  @Test
  void socatIsAnsweredAndItsCredentialsAreKnown() throws Exception {
    List<Sockets.Credentials> seen = new ArrayList<>();
    Address address = fresh();
    net.bind(
        address,
        datagram -> {
          seen.add(datagram.credentials());
          datagram.reply(datagram.peer().address().host());
        });
    String own = fresh().host();
    String target = "ABSTRACT-SENDTO:" + address.host().substring(1) + ",bind=" + own.substring(1);
    try (Child socat = Child.program("socat", "-t60", "-", target).input(new byte[1])) {
      net.until("socat prints its name", () -> socat.out().equals(own));
      assertThat(seen.get(0).pid()).isEqualTo(socat.process().pid());
      assertThat((int) seen.get(0).uid()).isEqualTo(Files.getAttribute(folder, "unix:uid"));
    }
  }

  @Test
  void aReplyToASenderWithNoNameIsAClearError() throws Exception {
    Path path = folder.resolve("log");
    net.bind(Address.unix(path.toString()), ECHO);
    try (Child socat = Child.program("socat", "-u", "-", "UNIX-SENDTO:" + path)) {
      socat.input(new byte[1]).succeed();
    }
    net.until("it is reported", () -> !net.reports.isEmpty());
    assertThat(net.reports.get(0)).contains("a Unix socket that has no name");
  }

  @Test
  void aConnectedClientOutlivesItsServersRestart() throws Exception {
    Path path = folder.resolve("server");
    Address address = Address.unix(path.toString());
    DatagramEndpoint first = net.bind(address, ECHO);
    Peer server = net.connect(address, log).peer();
    first.close();
    assertThat(path).doesNotExist();
    server.send("lost");
    net.until("it is told", () -> !log.failures.isEmpty());
    net.bind(address, ECHO);
    server.send("heard");
    net.until("it is answered", () -> log.texts().equals(List.of("heard")));
  }

  @Test
  void aDatagramTooLongToReceiveIsDroppedAndToldNeverCut() throws Exception {
    DatagramEndpoint server = net.bind(fresh(), log);
    Options roomy = Options.DEFAULT.socketOption(SocketOption.SO_SNDBUF, 200_000);
    Peer peer = net.connect(server.localAddress(), roomy, senderLog).peer();
    peer.send(new byte[262_145]);
    peer.send(Rig.randomBytes(262_144));
    net.until("the second arrives", () -> !log.datagrams.isEmpty());
    assertThat(log.datagrams).containsExactly(Rig.randomBytes(262_144));
    assertThat(log.failures).singleElement().asString().contains("262145 bytes", "EMSGSIZE");
    assertThat(server.counts().receiveDrops()).isOne();
  }

  @Test
  void descriptorsArePassedAndThoseNotTakenAreClosed() throws Exception {
    Memory memory = Memory.allocate(1);
    DatagramEndpoint server =
        net.bind(
            fresh(),
            datagram -> {
              String order = datagram.readString();
              if (order.equals("close")) datagram.endpoint().close();
              if (!order.equals("take")) return;
              for (int fd : datagram.takeDescriptors()) {
                Descriptors.write(fd, memory, 0, 1);
                Descriptors.close(fd);
              }
            });
    Descriptors.Pair pipe = Descriptors.pipe();
    Descriptors.setNonBlocking(pipe.first(), true);
    Peer peer = net.connect(server.localAddress(), senderLog).peer();
    for (String order : List.of("take", "leave", "close", "unseen")) {
      peer.sendDescriptors(order.getBytes(UTF_8), pipe.second(), pipe.second());
    }
    assertThatThrownBy(() -> peer.sendDescriptors(new byte[0], pipe.second(), -1))
        .hasMessageContaining("EBADF");
    assertThatThrownBy(() -> peer.sendDescriptors(new byte[0], new int[254]))
        .hasMessageContaining("253");
    Descriptors.close(pipe.second());
    net.until("the server closes", () -> !server.isOpen());
    Memory into = Memory.allocate(8);
    assertThat(Descriptors.read(pipe.first(), into, 0, 8)).isEqualTo(2);
    net.until("no copy is left", () -> Descriptors.read(pipe.first(), into, 0, 8) == 0);
    Descriptors.close(pipe.first());
  }

  @Test
  void aTaskWaitsForDrainAndLosesNothing() throws Exception {
    DatagramEndpoint server = deaf();
    Peer peer = net.connect(server.localAddress(), senderLog).peer();
    int count = 0;
    while (peer.isWritable()) peer.send(numbered(count++));
    assertThat(net.sleeps()).isTrue();
    assertThat(senderLog.drains).isZero();
    server.handle(log);
    awaitInOrder(count);
    assertThat(senderLog.drains).isOne();
    assertThat(peer.isWritable()).isTrue();
  }

  @Test
  void theQueueIsBoundedAndDropsAreCounted() throws Exception {
    DatagramEndpoint server = deaf();
    Options bounded = Options.DEFAULT.maxOutputBytes(1 << 20);
    DatagramEndpoint client = net.connect(server.localAddress(), bounded, senderLog);
    int taken = 0;
    for (int i = 0; i < 3000; i++) {
      if (client.peer().send(numbered(i))) taken++;
    }
    assertThat(client.queuedBytes()).isBetween(1_000_000L, (1L << 20) + 256);
    assertThat(client.counts().sendDrops()).isEqualTo(3000 - taken);
    assertThat(senderLog.failures).as("no callback runs inside send").isEmpty();
    server.handle(log);
    awaitInOrder(taken);
    assertThat(senderLog.errors()).containsExactly(Errno.ENOBUFS);
    assertThat(client.queuedBytes()).isZero();
  }

  @Test
  void theLoopsMemoryLimitBoundsQueuesToo() throws Exception {
    Net.limitMemory(net.loop, 200_000);
    DatagramEndpoint client = net.connect(deaf().localAddress(), senderLog);
    for (int i = 0; i < 3000; i++) client.peer().send(new byte[0]);
    assertThat(client.queuedBytes()).isLessThan(201_000);
    assertThat(client.counts().sendDrops()).isPositive();
  }

  @Test
  void aRelayIsSuspendedByItsFullTarget() throws Exception {
    DatagramEndpoint target = deaf();
    DatagramEndpoint back = net.connect(target.localAddress(), new Log());
    DatagramEndpoint front = net.bind(fresh(), back.peer()::send);
    Peer source = net.connect(front.localAddress(), senderLog).peer();
    for (int i = 0; i < 2000; i++) source.send(numbered(i));
    net.until("the relay is full", () -> !back.peer().isWritable());
    net.turns(300);
    assertThat(back.queuedBytes()).isLessThan(100_000);
    target.handle(log);
    awaitInOrder(2000);
  }

  @Test
  void aConnectionThatOverfillsAnEndpointIsSuspended() throws Exception {
    DatagramEndpoint target = deaf();
    DatagramEndpoint back = net.connect(target.localAddress(), new Log());
    Net.Pair pair = Net.pair(net.loop, Options.DEFAULT);
    pair.client().handle(new Recorder());
    pair.server()
        .handle((connection, in) -> {
          if (in.size() >= 1000) back.peer().send(in.readBytes(1000));
        });
    for (int i = 0; i < 2000; i++) pair.client().write(numbered(i));
    net.turns(300);
    assertThat(back.queuedBytes()).isBetween(1L, 100_000L);
    target.handle(log);
    awaitInOrder(2000);
  }

  @Test
  void aPeerThatDoesNotReadHoldsUpNobodyElse() throws Exception {
    DatagramEndpoint server = net.bind(fresh(), ECHO);
    DatagramEndpoint slow = deaf();
    Peer fromSlow = slow.peer(server.localAddress());
    // Others fill it, so that whatever net.unix.max_dgram_qlen is, the server's SO_SNDBUF is free.
    for (int i = 0; i < 8; i++) {
      Peer filler = net.connect(slow.localAddress(), new Log()).peer();
      for (int j = 0; j < 100; j++) filler.send("");
    }
    net.turns(1);
    for (int i = 0; i < 700; i++) fromSlow.send(numbered(i));
    net.until("the server has heard it all", () -> server.counts().received() == 700);
    assertThat(server.peer(slow.localAddress()).isWritable()).isFalse();
    net.connect(server.localAddress(), senderLog).peer().send("ping");
    net.until("another is answered", () -> senderLog.texts().contains("ping"));
    assertThat(net.sleeps()).isTrue();
    slow.handle(datagram -> {
      if (!datagram.isEmpty()) log.onDatagram(datagram);
    });
    awaitInOrder(700);
  }

  @Test
  void aStalledQueueIsDroppedAndTheEndpointStaysOpen() throws Exception {
    Options impatient = Options.DEFAULT.stallTimeout(Duration.ofMillis(20));
    DatagramEndpoint client = net.connect(deaf().localAddress(), impatient, senderLog);
    while (client.peer().isWritable()) client.peer().send(numbered(0));
    net.until("it gives up", () -> senderLog.errors().contains(Errno.ETIMEDOUT));
    assertThat(client.queuedBytes()).isZero();
    assertThat(client.peer().isWritable()).isTrue();
  }

  @Test
  void closeSendsWhatIsQueued() throws Exception {
    DatagramEndpoint server = deaf();
    Options patient = Options.DEFAULT.lingerTimeout(Options.NEVER);
    DatagramEndpoint client = net.connect(server.localAddress(), patient, senderLog);
    for (int i = 0; i < 1000; i++) client.peer().send(numbered(i));
    client.close();
    net.turns(5);
    assertThat(senderLog.closes).isZero();
    server.handle(log);
    awaitInOrder(1000);
    assertThat(senderLog.closes).isOne();
    assertThat(senderLog.failures).isEmpty();
  }

  @Test
  void closeGivesUpOnAPeerThatNeverReads() throws Exception {
    Options impatient = Options.DEFAULT.lingerTimeout(Duration.ofMillis(20));
    DatagramEndpoint client = net.connect(deaf().localAddress(), impatient, senderLog);
    for (int i = 0; i < 1000; i++) client.peer().send(numbered(i));
    client.close();
    net.until("it closes", () -> senderLog.closes == 1);
    assertThat(senderLog.errors()).containsExactly(Errno.ETIMEDOUT);
    assertThat(client.counts().sent() + client.counts().sendDrops()).isEqualTo(1000);
  }

  @Test
  void theEndsOfASocketPairAnswerEachOther() throws Exception {
    Descriptors.Pair pair = Sockets.pair(Sockets.DATAGRAM);
    List<DatagramEndpoint> ends = new ArrayList<>();
    for (int fd : new int[] {pair.first(), pair.second()}) {
      BoundSocket socket = BoundSocket.adopt(fd, Options.DEFAULT);
      ends.add(DatagramEndpoint.open(net.loop, socket, Options.DEFAULT));
    }
    ends.get(0).handle(ECHO);
    ends.get(1).handle(log);
    ends.get(1).peer().send("ping");
    net.until("it is answered", () -> log.texts().contains("ping"));
  }
}
