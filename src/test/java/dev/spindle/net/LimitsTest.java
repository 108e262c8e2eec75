package dev.spindle.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.buffer.Input;
import dev.spindle.buffer.pool.Block;
import dev.spindle.buffer.pool.Pool;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Memory;
import dev.spindle.sys.OpenFile;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LimitsTest extends SteppedSockets {
  private static final Options SMALL_BUFFERS =
      Options.DEFAULT.socketOption(SocketOption.SO_SNDBUF, 32 * 1024);

  private static final class Hoarder extends Recorder {
    @Override
    public void onData(Connection c, Input in) {}
  }

  private OpenFile sparseFile(long size) throws IOException {
    Path path = folder.resolve("sparse");
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.setLength(size);
    }
    return OpenFile.open(path);
  }

  @Test
  void aStreamingPeerGetsOneReadATurn() throws Exception {
    Link streaming = link(recorder);
    Link pinging = link(Connection::write);
    Rig.inBackground(() -> {
      streaming.peer().getOutputStream().write(new byte[FLOOD]);
      return null;
    });
    pinging.send("ping");
    int[] before = {0};
    until(
        "all has arrived",
        () -> {
          assertThat(recorder.bytes.size() - before[0]).isLessThanOrEqualTo(Hub.READ_BYTES);
          return (before[0] = recorder.bytes.size()) == FLOOD;
        });
    assertThat(pinging.peer().getInputStream().available()).isEqualTo(4);
  }

  @Test
  void bulkIsReadInShortPiecesOnlyAmongSmallRequests() throws Exception {
    Link streaming = link(Options.DEFAULT.socketOption(SocketOption.SO_RCVBUF, 1 << 20), recorder);
    Link pinging = link(Connection::write);
    for (int i = 0; i < 50; i++) {
      pinging.send("ping");
      assertThat(receive(pinging.peer(), 4)).isEqualTo("ping");
    }
    assertThat(firstReadOfABurst(streaming)).isEqualTo(Pool.PACKET_BYTES);
    for (int i = 0; i < 10; i++) firstReadOfABurst(streaming);
    assertThat(firstReadOfABurst(streaming)).isGreaterThan(Pool.PACKET_BYTES);
  }

  private int firstReadOfABurst(Link link) throws Exception {
    int before = recorder.bytes.size();
    int burst = 100_000;
    link.peer().getOutputStream().write(new byte[burst]);
    Memory peeked = Memory.allocate(burst);
    int fd = Net.descriptor(link.connection());
    Await.until("it has arrived", () -> Sockets.peek(fd, peeked, 0, burst) == burst);
    loop.step();
    int first = recorder.bytes.size() - before;
    until("all is read", () -> recorder.bytes.size() == before + burst);
    return first;
  }

  @Test
  void aFastDownloadIsSpreadOverTurns() throws Exception {
    Link link = link(recorder);
    Future<Long> count =
        Rig.inBackground(
            () -> link.peer().getInputStream().transferTo(OutputStream.nullOutputStream()));
    long before = loop.turns();
    link.connection().sendFile(sparseFile(64 << 20));
    link.connection().end();
    until("it is sent", () -> link.connection().queuedBytes() == 0);
    assertThat(loop.turns() - before).isGreaterThanOrEqualTo(63);
    assertThat(Await.result(count)).isEqualTo(64 << 20);
  }

  @Test
  void aCrowdIsAcceptedOverSeveralTurns() throws Exception {
    Listener listener = Net.listen(loop, Address.loopback(0), c -> {});
    for (int i = 0; i < 100; i++) own(Rig.connect(listener.address()));
    loop.step();
    assertThat(listener.connections()).isBetween(1, 64);
    until("all are accepted", () -> listener.connections() == 100);
  }

  @Test
  void writesFromAnotherThreadMeetTheCapOfTheirConnectionOnly() throws Exception {
    Link deaf = link(Options.DEFAULT.maxOutputBytes(1 << 20), recorder);
    Link other = link(Connection::write);
    byte[] chunk = new byte[64 * 1024];
    meanwhile(() -> {
      for (int i = 0; i < 500; i++) loop.execute(() -> deaf.connection().write(chunk));
      return null;
    });
    assertThat(closed(recorder).reason()).isEqualTo(CloseReason.OUTPUT_LIMIT);
    other.send("ok");
    assertThat(receive(other.peer(), 2)).isEqualTo("ok");
  }

  @ParameterizedTest
  @ValueSource(ints = {32 * 1024, 4 << 20})
  void aSlowButMovingDownloadIsNeitherIdleNorStalled(int sendBuffer) throws Exception {
    Duration limit = Duration.ofSeconds(100);
    Link link =
        link(
            Options.DEFAULT
                .socketOption(SocketOption.SO_SNDBUF, sendBuffer)
                .idleTimeout(limit)
                .stallTimeout(limit),
            recorder);
    link.peer().setReceiveBufferSize(64 * 1024);
    link.connection().sendFile(sparseFile(1 << 30));
    for (int i = 0; i < 20; i++) {
      receive(link.peer(), 256 * 1024);
      pass(Duration.ofSeconds(30));
    }
    assertThat(recorder.closed).isNotDone();
    for (int i = 0; i < 20; i++) pass(Duration.ofSeconds(30));
    assertThat(closed(recorder).reason()).isIn(CloseReason.STALLED, CloseReason.IDLE);
  }

  @Test
  void theMemoryLimitClosesThePeerThatDoesNotRead() throws Exception {
    Net.limitMemory(loop, 4 << 20);
    Hoarder modest = new Hoarder();
    link(modest).send("half a message");
    Link deaf = link(recorder);
    until("a write is refused", () -> !deaf.connection().write(new byte[200_000]));
    assertThat(closed(recorder)).hasMessageContaining("Net.limitMemory");
    assertThat(modest.closed).isNotDone();
  }

  @Test
  void theMemoryLimitClosesAHoarderOfInputBeforeASlowReader() throws Exception {
    Net.limitMemory(loop, 12 << 20);
    Link slow = link(SMALL_BUFFERS, recorder);
    until(
        "it is full",
        () -> slow.connection().write(new byte[30_000]) && !slow.connection().isWritable());
    pass(Duration.ofSeconds(2));
    Hoarder hoarder = new Hoarder();
    Link greedy = link(hoarder);
    Rig.inBackground(() -> {
      greedy.peer().getOutputStream().write(new byte[FLOOD]);
      return null;
    });
    assertThat(closed(hoarder).reason()).isEqualTo(CloseReason.MEMORY_LIMIT);
    assertThat(slow.connection().isOpen()).isTrue();
  }

  @Test
  void theMemoryLimitSparesAMessageThatIsArrivingAmongSmallerOnesThatHaveStopped()
      throws Exception {
    Net.limitMemory(loop, 100_000);
    for (int i = 0; i < 20; i++) link(new Hoarder()).send("half a message");
    until("all are held", () -> Hub.of(loop).pool.usedBytes() == 20 * 4096);
    pass(Duration.ofHours(1));
    Hoarder busy = new Hoarder();
    link(busy).send("x".repeat(20_000));
    until("room is made", () -> Hub.of(loop).connections().size() < 21);
    loop.step();
    assertThat(busy.closed).isNotDone();
  }

  @Test
  void theMemoryLimitDoesNotFlushALayerFromInsideItsOwnFlush() throws Exception {
    Net.limitMemory(loop, 1 << 20);
    Link link = link(SMALL_BUFFERS, recorder);
    Doubling layer = new Doubling(link.connection());
    Connection outer = link.connection().layer(layer);
    layer.opened();
    outer.write(new byte[60_000]);
    assertThat(closed(recorder).reason()).isEqualTo(CloseReason.MEMORY_LIMIT);
    assertThat(layer.deepest).isOne();
  }

  /** A layer that writes far more than it is given, as a decompressor does. */
  private static final class Doubling extends Transport {
    private final Connection inner;
    private int depth;
    int deepest;

    Doubling(Connection inner) {
      this.inner = inner;
    }

    @Override
    protected void flush() {
      deepest = Math.max(deepest, ++depth);
      while (takeOutput(ByteBuffer.allocate(1000)) > 0) inner.write(new byte[100_000]);
      depth--;
    }

    @Override
    protected void resumeInput() {}

    @Override
    protected boolean endOutput(boolean aboutToRelease) {
      return true;
    }

    @Override
    protected void release(boolean reset) {}

    @Override
    protected long unsent() {
      return 0;
    }

    @Override
    protected Address remoteAddress() {
      return inner.remoteAddress();
    }

    @Override
    protected Address localAddress() {
      return inner.localAddress();
    }
  }

  @Test
  void memoryTakenInABurstGoesBack() throws Exception {
    Link link = link(recorder);
    link.connection().write(new byte[48 << 20]);
    Block block = (Block) link.connection().outbound.queue().head();
    block.memory().buffer().put(0, (byte) 1);
    meanwhile(() -> {
      link.peer().getInputStream().skipNBytes(48 << 20);
      return null;
    });
    assertThat(Hub.of(loop).pool.usedBytes()).isZero();
    for (int i = 0; i < 3; i++) pass(Duration.ofSeconds(1));
    assertThat(block.memory().buffer().get(0)).as("a page that the kernel took back").isZero();
    assertThat(Hub.of(loop).pool.trim()).as("more to trim").isFalse();
  }

  @Test
  void thousandsOfSmallWritesAndFilesKeepTheirOrder() throws Exception {
    Path digit = Files.writeString(folder.resolve("digits"), "0123456789");
    Link link = link(SMALL_BUFFERS, recorder);
    StringBuilder expected = new StringBuilder("x".repeat(2 << 20));
    link.connection().write(expected.toString());
    for (int i = 0; i < 5000; i++) {
      String text = Integer.toString(i).repeat(i % 7 * 50);
      link.connection().write(ByteBuffer.wrap(text.getBytes(UTF_8)));
      expected.append(text);
      if (i % 100 == 0) {
        link.connection().sendFile(OpenFile.open(digit), 3, 4);
        expected.append("3456");
      }
    }
    assertThat(receive(link.peer(), expected.length()).contentEquals(expected)).isTrue();
  }

  @Test
  void aDownloadThatThePeerResetsFailsOnceAndClosesItsFile() throws Exception {
    Link link = link(recorder);
    OpenFile file = sparseFile(1 << 30);
    link.connection().sendFile(file);
    receive(link.peer(), 1000);
    link.reset();
    assertThat(closed(recorder).reason()).isEqualTo(CloseReason.BROKEN);
    assertThat(link.connection().write("again")).isFalse();
    assertThat(file.isOpen()).isFalse();
    assertThat(recorder.events).containsExactly("open", "close");
  }

  @Test
  void aFileTruncatedMidSendResetsTheConnection() throws Exception {
    Link link = link(recorder);
    link.connection().sendFile(sparseFile(1 << 30));
    receive(link.peer(), 1000);
    Files.write(folder.resolve("sparse"), new byte[0]);
    assertThatThrownBy(() -> receive(link.peer(), 1 << 30))
        .hasCauseInstanceOf(SocketException.class);
    assertThat(closed(recorder).reason()).isEqualTo(CloseReason.FILE_FAILED);
    assertSleeps();
  }

  @Test
  void anEmptyFileAndARangePastFourGibibytesAreSent() throws Exception {
    Link link = link(recorder);
    assertThat(link.connection().sendFile(sparseFile(0))).isTrue();
    try (RandomAccessFile file = new RandomAccessFile(folder.resolve("sparse").toFile(), "rw")) {
      file.seek(5L << 30);
      file.writeBytes("far");
    }
    link.connection().sendFile(OpenFile.open(folder.resolve("sparse")), 5L << 30, 3);
    link.connection().end();
    assertThat(receive(link.peer(), 100)).isEqualTo("far");
  }
}
