package dev.spindle.fiber;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.codec.Decoder;
import dev.spindle.net.CloseReason;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.OpenFile;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.InputStreamReader;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a blocking connection does, whether a fiber or an ordinary thread calls it. */
abstract class BlockingContract extends OnFibers {
  private static final byte[] MORE_THAN_THE_KERNEL_HOLDS = new byte[32 << 20];

  BlockingConnection near;
  Socket far;

  record Call(Thread thread, Future<?> end) {
    Throwable failure() throws Exception {
      try {
        Await.result(end);
        throw new AssertionError("the call returned");
      } catch (ExecutionException e) {
        return e.getCause();
      }
    }
  }

  abstract Call start(Fibers.Task body) throws Exception;

  void run(Fibers.Task body) throws Exception {
    Await.result(start(body).end);
  }

  Call waitingIn(Direction direction, Fibers.Task body) throws Exception {
    Call call = start(body);
    Await.until("the call waits", () -> rig.call(direction::isPending));
    return call;
  }

  @BeforeEach
  void connect() throws Exception {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Options small = Options.DEFAULT.maxOutputBytes(256 << 10).maxInputBytes(64 << 10);
      Address address = Address.loopback(server.getLocalPort());
      run(() -> near = BlockingConnection.connect(loop, address, small));
      far = server.accept();
      far.setTcpNoDelay(true);
      far.setSoTimeout((int) Await.PATIENCE.toMillis());
    }
  }

  @AfterEach
  void disconnect() throws Exception {
    far.close();
  }

  void farSends(String text) throws Exception {
    far.getOutputStream().write(text.getBytes(UTF_8));
  }

  void farResets() throws Exception {
    far.setSoLinger(true, 0);
    far.close();
  }

  @Test
  void readsMixDecodersAndBytesUpToTheEnd() throws Exception {
    farSends("héllo\r\nrawlast");
    far.shutdownOutput();
    run(() -> {
      var lines = Decoder.lines(100);
      assertThat(near.read(lines)).isEqualTo("héllo");
      assertThat(near.inputStream().available()).isEqualTo(7);
      assertThat(near.inputStream().readNBytes(3)).asString().isEqualTo("raw");
      assertThat(near.read(lines)).isEqualTo("last");
      assertThat(near.read(lines)).isNull();
      assertThat(near.read(new byte[1])).isEqualTo(-1);
      assertThat(near.awaitInput()).isEqualTo(-1);
      near.write("still open");
      near.close();
      near.awaitClosed();
    });
    assertThat(far.getInputStream().readAllBytes()).asString().isEqualTo("still open");
  }

  @Test
  void messagesThatComeAByteAtATimeArriveWhole() throws Exception {
    List<String> seen = new ArrayList<>();
    var lines = Decoder.lines(100);
    Call reader =
        start(() -> {
          for (String line; (line = near.read(lines)) != null; ) seen.add(line);
        });
    for (char each : "one\n\ntwo\r\nthree".toCharArray()) {
      farSends(String.valueOf(each));
      rig.run(() -> {});
    }
    far.shutdownOutput();
    Await.result(reader.end);
    assertThat(seen).containsExactly("one", "", "two", "three");
  }

  @Test
  void aTruncatedMessageThrowsAndLeavesItsBytesAndOutput() throws Exception {
    farSends("\5ab");
    far.shutdownOutput();
    run(() -> {
      assertThatThrownBy(() -> near.read(Decoder.lengthPrefixed(1, 100)))
          .isInstanceOfSatisfying(
              ConnectionException.class,
              e -> assertThat(e.reason()).isEqualTo(CloseReason.TRUNCATED));
      assertThat(near.inputStream().readAllBytes()).containsExactly(5, 'a', 'b');
      near.write("sorry");
      near.close();
    });
    assertThat(far.getInputStream().readAllBytes()).asString().isEqualTo("sorry");
  }

  @Test
  void aDecoderThatThrowsOnTheLoopThrowsToTheReader() throws Exception {
    Decoder<String> faulty =
        in -> {
          throw new ArithmeticException("a bug");
        };
    Call reader = waitingIn(near.link.reading, () -> near.read(faulty));
    farSends("x");
    assertThat(reader.failure()).isInstanceOf(ArithmeticException.class);
  }

  @Test
  void aWriteFarOverTheOutputLimitGoesInPieces() throws Exception {
    byte[] sent = Rig.randomBytes(12 << 20);
    Call writer =
        start(() -> {
          near.write(sent, 0, 4 << 20);
          near.write(ByteBuffer.wrap(sent, 4 << 20, 4 << 20).asReadOnlyBuffer());
          ByteBuffer direct = ByteBuffer.allocateDirect(4 << 20).put(sent, 8 << 20, 4 << 20);
          near.write(direct.flip());
          assertThat(direct.position()).isEqualTo(4 << 20).isEqualTo(direct.limit());
          near.end();
          assertThatThrownBy(() -> near.write("more")).hasMessageContaining("has been ended");
        });
    assertThat(far.getInputStream().readAllBytes()).isEqualTo(sent);
    Await.result(writer.end);
  }

  @Test
  void inputThatNobodyReadsHoldsThePeerBackAndIsNotLost() throws Exception {
    byte[] sent = Rig.randomBytes(8 << 20);
    Future<?> upload =
        Rig.inBackground(() -> {
          far.getOutputStream().write(sent);
          far.shutdownOutput();
          return null;
        });
    Await.until(
        "input is paused",
        () -> rig.call(() -> near.link.connection.readHeld(in -> !in.isEmpty())));
    run(() -> assertThat(near.inputStream().readAllBytes()).isEqualTo(sent));
    Await.result(upload);
  }

  @Test
  void twoWritersTakeTurnsAWholeWriteEach() throws Exception {
    byte[] ones = new byte[16 << 20];
    Arrays.fill(ones, (byte) 1);
    Call first = waitingIn(near.link.writing(), () -> near.write(ones));
    Call second = start(() -> near.write("z"));
    awaitParked(second.thread);
    assertThat(far.getInputStream().readNBytes(ones.length)).isEqualTo(ones);
    assertThat(far.getInputStream().read()).isEqualTo('z');
    Await.result(first.end);
  }

  @Test
  void existingParsersWorkOnTheStreams() throws Exception {
    Call parser =
        start(() -> {
          int number = new DataInputStream(near.inputStream()).readInt();
          var text = new BufferedReader(new InputStreamReader(near.inputStream(), UTF_8));
          try (var out = new DataOutputStream(near.outputStream())) {
            out.writeUTF(text.readLine() + number);
            out.write(255);
          }
        });
    new DataOutputStream(far.getOutputStream()).writeInt(-200);
    farSends("naïve\n");
    assertThat(new DataInputStream(far.getInputStream()).readUTF()).isEqualTo("naïve-200");
    assertThat(far.getInputStream().readAllBytes()).containsExactly(255);
    Await.result(parser.end);
  }

  @Test
  void aFileGoesInOrderAndIsClosedEvenIfItCannotGo(@TempDir Path folder) throws Exception {
    Path path = Files.writeString(folder.resolve("file"), "0123456789");
    OpenFile late = OpenFile.open(path);
    run(() -> {
      near.write("<");
      near.sendFile(OpenFile.open(path));
      near.sendFile(OpenFile.open(path), 2, 3);
      near.write(">");
      near.close();
      assertThatThrownBy(() -> near.sendFile(late)).isInstanceOf(SocketException.class);
    });
    assertThat(far.getInputStream().readAllBytes()).asString().isEqualTo("<0123456789234>");
    assertThat(late.isOpen()).isFalse();
  }

  @Test
  void aReadThatTimesOutLosesNothing() throws Exception {
    var lines = Decoder.lines(100);
    farSends("par");
    near.readTimeout(BRIEF);
    assertThat(start(() -> near.read(lines)).failure()).isInstanceOf(SocketTimeoutException.class);
    near.readTimeout(LONG);
    farSends("t\n");
    run(() -> assertThat(near.read(lines)).isEqualTo("part"));
  }

  @Test
  void anInterruptedReadLeavesTheConnectionUsable() throws Exception {
    Call reader = waitingIn(near.link.reading, () -> near.read(new byte[1]));
    reader.thread.interrupt();
    assertThat(reader.failure()).isInstanceOf(InterruptedIOException.class);
    farSends("x");
    run(() -> assertThat(near.inputStream().read()).isEqualTo('x'));
  }

  @Test
  void aResetIsThrownWithTheReadersOwnStack() throws Exception {
    Call reader = waitingIn(near.link.reading, () -> near.read(new byte[1]));
    farResets();
    assertThat(reader.failure())
        .isInstanceOf(ConnectionException.class)
        .hasMessageContaining("ECONNRESET")
        .extracting(e -> Arrays.toString(e.getStackTrace()))
        .asString()
        .contains("BlockingConnection.read", "aResetIsThrownWithTheReadersOwnStack");
    assertThat(start(() -> near.read(new byte[1])).failure()).hasMessageContaining("ECONNRESET");
    assertThat(start(() -> near.write("x")).failure()).hasMessageContaining("ECONNRESET");
  }

  @Test
  void aResetWakesAWriterEvenWithInputUnreadAndTheLastWordsRemain() throws Exception {
    farSends("last words\n");
    Await.until(
        "input is paused",
        () -> rig.call(() -> near.link.connection.readHeld(in -> !in.isEmpty())));
    Call writer = waitingIn(near.link.writing(), () -> near.write(MORE_THAN_THE_KERNEL_HOLDS));
    farResets();
    assertThat(writer.failure()).isInstanceOf(ConnectionException.class);
    run(() -> assertThat(near.read(Decoder.lines(100))).isEqualTo("last words"));
    assertThat(start(() -> near.read(new byte[1])).failure())
        .isInstanceOf(ConnectionException.class);
  }

  @Test
  void closingWakesEveryWaiter() throws Exception {
    List<Call> calls = waitersOfEveryKind();
    near.close();
    for (Call call : calls) assertThat(call.failure()).hasMessageContaining("closed on this side");
  }

  @Test
  void closingTheLoopWakesEveryWaiter() throws Exception {
    List<Call> calls = waitersOfEveryKind();
    rig.close();
    for (Call call : calls) {
      assertThat(call.failure())
          .isInstanceOf(ConnectionException.class)
          .hasMessageMatching(".*loop (is )?closed");
    }
    assertThatThrownBy(() -> near.write("late")).hasMessage("the loop is closed");
    near.close();
  }

  private List<Call> waitersOfEveryKind() throws Exception {
    List<Call> calls =
        List.of(
            waitingIn(near.link.reading, () -> near.read(new byte[1])),
            waitingIn(near.link.writing(), () -> near.write(MORE_THAN_THE_KERNEL_HOLDS)),
            start(() -> near.read(Decoder.lines(1))),
            start(() -> near.write("second in line")));
    for (Call call : calls) awaitParked(call.thread);
    return calls;
  }

  @Test
  void aRefusedConnectThrows(@TempDir Path folder) throws Exception {
    Address nobody = Address.parse("unix:" + folder.resolve("none"));
    assertThat(start(() -> BlockingConnection.connect(loop, nobody)).failure())
        .isInstanceOfSatisfying(
            ConnectionException.class,
            e -> assertThat(e.reason()).isEqualTo(CloseReason.CONNECT_FAILED));
  }

  @Test
  void aCallbackThatWouldWaitForItsOwnLoopIsToldSo() {
    assertThatThrownBy(() -> rig.call(() -> near.read(new byte[1])))
        .cause()
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("on a fiber");
  }

  /** Returns the reading end of a pair in memory, whose other end has sent these and ended. */
  private BlockingConnection sourceOf(byte[] sent) throws Exception {
    return rig.call(() -> {
      Net.Pair pair = Net.pair(loop, Options.DEFAULT);
      pair.client().handle((c, in) -> {});
      pair.client().write(sent);
      pair.client().end();
      return BlockingConnection.of(pair.server());
    });
  }

  @Test
  void transferCopiesFromAPairInMemoryToASocket() throws Exception {
    byte[] sent = Rig.randomBytes(3 << 20);
    BlockingConnection source = sourceOf(sent);
    CompletableFuture<Long> copied = new CompletableFuture<>();
    start(() -> copied.complete(source.transferTo(near)));
    assertThat(far.getInputStream().readNBytes(sent.length)).isEqualTo(sent);
    assertThat(Await.result(copied)).isEqualTo(sent.length);
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 64 << 10})
  void aTransferToItselfCountsEveryByteForASlowReader(int highWater) throws Exception {
    byte[] sent = Rig.randomBytes(20_000_000);
    var accepted = new CompletableFuture<BlockingConnection>();
    Options options = Options.DEFAULT.highWaterBytes(highWater);
    Address address =
        rig.listen(options, c -> accepted.complete(BlockingConnection.of(c))).address();
    try (Socket client = Rig.connect(address)) {
      BlockingConnection peer = Await.result(accepted);
      Rig.inBackground(() -> {
        client.getOutputStream().write(sent);
        client.shutdownOutput();
        return null;
      });
      CompletableFuture<Long> copied = new CompletableFuture<>();
      waitingIn(peer.link.writing(), () -> copied.complete(peer.transferTo(peer)));
      assertThat(Arrays.mismatch(client.getInputStream().readNBytes(sent.length), sent))
          .isNegative();
      assertThat(Await.result(copied)).isEqualTo(sent.length);
    }
  }

  @Test
  void aTransferWaitsForAWriteThatIsUnderWay() throws Exception {
    waitingIn(near.link.writing(), () -> near.write(MORE_THAN_THE_KERNEL_HOLDS));
    waitingIn(near.link.reading, () -> near.transferTo(near));
    farSends("x");
    Await.until("the transfer is in line", near.link.writing()::hasQueuedThreads);
    far.getInputStream().skipNBytes(MORE_THAN_THE_KERNEL_HOLDS.length);
    assertThat(far.getInputStream().read()).isEqualTo('x');
  }

  @Test
  void aTransferThatIsGivenUpAtAFullTargetLeavesItsSourceReadable() throws Exception {
    BlockingConnection source = sourceOf(MORE_THAN_THE_KERNEL_HOLDS);
    Call copier = start(() -> source.transferTo(near));
    Await.until("the target is full", () -> rig.call(near.link.writing()::isPending));
    copier.thread.interrupt();
    assertThat(copier.failure()).isInstanceOf(InterruptedIOException.class);
    run(() -> assertThat(source.inputStream().readAllBytes()).isNotEmpty());
  }

  @Test
  void aTransferThrowsOnceItsTargetHasFailed() throws Exception {
    BlockingConnection source = sourceOf(MORE_THAN_THE_KERNEL_HOLDS);
    Call copier = start(() -> source.transferTo(near));
    assertThat(far.getInputStream().read()).isZero();
    farResets();
    assertThat(copier.failure()).isInstanceOf(ConnectionException.class);
  }
}
