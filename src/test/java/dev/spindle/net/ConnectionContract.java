package dev.spindle.net;

import static dev.spindle.support.Rig.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.buffer.Input;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.OpenFile;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every kind of connection promises. Both ends are on one loop, which the test steps. */
public abstract class ConnectionContract extends ConnectionFixture {
  /** More than the kernel's buffers hold. */
  private static final int FLOOD = 24 << 20;

  @ParameterizedTest
  @ValueSource(ints = {1, 4097, 70_001, FLOOD})
  void aBulkUploadToAnEchoComesBackWhole(int size) throws Exception {
    Net.Pair pair = open(Connection::write);
    pair.client().write(randomBytes(size));
    pair.client().end();
    assertThat(closed(client) == null).isTrue();
    assertThat(Arrays.mismatch(client.bytes.toByteArray(), randomBytes(size))).isEqualTo(-1);
    assertThat(client.events).startsWith("open").endsWith("end", "close");
    assertThat(reports).isEmpty();
  }

  @Test
  void everyKindOfWriteKeepsItsPlace() throws Exception {
    byte[] large = randomBytes(300_000);
    Path file = Files.write(folder.resolve("file"), large);
    Connection out = open(server).client();
    until("it is open", () -> client.events.contains("open"));
    ByteBuffer direct = ByteBuffer.allocateDirect(large.length).put(large).flip();
    out.write(direct);
    out.write("é");
    out.sendFile(OpenFile.open(file), 7, 200_000);
    out.sendFile(OpenFile.open(file), 0, 0);
    out.write(ByteBuffer.wrap(large, 5, 10).asReadOnlyBuffer());
    out.write(new byte[0]);
    out.write(Input.of(large), 3);
    out.end();
    until("all has arrived", server::hasEnded);
    ByteArrayOutputStream expected = new ByteArrayOutputStream();
    expected.write(large);
    expected.write(new byte[] {(byte) 0xc3, (byte) 0xa9});
    expected.write(large, 7, 200_000);
    expected.write(large, 5, 10);
    expected.write(large, 0, 3);
    assertThat(server.bytes.toByteArray()).isEqualTo(expected.toByteArray());
    assertThat(direct.hasRemaining()).isFalse();
  }

  @Test
  void aFileOpenedForAConnectionThatHasGoneIsClosed() throws Exception {
    Path path = Files.write(folder.resolve("file"), new byte[1]);
    List<OpenFile> files = List.of(OpenFile.open(path), OpenFile.open(path));
    CompletableFuture<OpenFile> opening = new CompletableFuture<>();
    Connection gone = open(server).server();
    gone.await(opening, gone::sendFile);
    gone.abort();
    opening.complete(files.get(0));
    gone.await(CompletableFuture.completedFuture(files.get(1)), gone::sendFile);
    assertThat(files).noneMatch(OpenFile::isOpen);
  }

  @Test
  void aPausedHandlerHearsThatItsOutputBrokeAndStillGetsItsInput() throws Exception {
    Recorder paused =
        new Recorder() {
          @Override
          public void onData(Connection c, Input in) {
            bytes.write(in.readByte());
            if (bytes.size() == 1) c.pause();
          }

          @Override
          public void onBroken(Connection c, ConnectionException failure) {
            events.add("broken");
            c.resume();
          }
        };
    Net.Pair pair = open(paused);
    pair.client().write("last words");
    until("it has paused", () -> paused.bytes.size() == 1);
    pair.client().pause();
    pair.server().write(new byte[FLOOD]);
    steps(20);
    pair.client().abort();
    assertThat(closed(paused).reason()).isEqualTo(CloseReason.BROKEN);
    assertThat(paused.events).containsExactly("open", "broken", "close");
    assertThat(paused.text()).isEqualTo("last words");
  }

  @Test
  void aFileThatShrankFailsTheConnection() throws Exception {
    Path file = Files.write(folder.resolve("file"), new byte[1000]);
    OpenFile opened = OpenFile.open(file);
    Files.write(file, new byte[10]);
    open(server).client().sendFile(opened);
    assertThat(closed(client).reason()).isEqualTo(CloseReason.FILE_FAILED);
    assertThatThrownBy(opened::descriptor).hasMessageContaining("closed");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 5, 1000})
  void whatIsLeftUnreadIsOfferedAgain(int bytesPerWrite) throws Exception {
    List<String> words = new ArrayList<>();
    Net.Pair pair =
        open((c, in) -> {
          if (in.size() >= 4) words.add(in.readString(4));
        });
    String text = "one two six ten ";
    for (int at = 0; at < text.length(); at += bytesPerWrite) {
      pair.client().write(text.substring(at, Math.min(at + bytesPerWrite, text.length())));
      steps(3);
    }
    until("all are read", () -> words.size() == 4);
    assertThat(words).containsExactly("one ", "two ", "six ", "ten ");
  }

  @Test
  void aKeptViewThrowsEvenDuringAnotherConnectionsCallback() throws Exception {
    AtomicReference<Input> kept = new AtomicReference<>();
    Net.Pair pair =
        open(
            Options.DEFAULT,
            (c, in) -> kept.get().readBytes(),
            (c, in) -> {
              kept.set(in);
              c.write(in);
            });
    pair.client().write("secret");
    until("the misuse is reported", () -> !reports.isEmpty());
    assertThat(reports.get(0)).contains("lent only to its callback");
    assertThatThrownBy(() -> kept.get().get(0)).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void aCallFromAnotherThreadSaysWhatToDo() throws Exception {
    Connection connection = open(server).client();
    assertThatThrownBy(() -> Await.result(Rig.inBackground(() -> connection.write("x"))))
        .hasMessageContaining("loop.execute");
  }

  @Test
  void aPauseHoldsMessagesAndTheEndBack() throws Exception {
    Recorder oneAtATime =
        new Recorder() {
          @Override
          public void onData(Connection c, Input in) {
            bytes.write(in.readByte());
            c.pause();
          }
        };
    Net.Pair pair = open(oneAtATime);
    pair.client().write("abc");
    pair.client().end();
    for (String expected : List.of("a", "ab", "abc")) {
      until("one more is read", () -> oneAtATime.text().equals(expected));
      steps(20);
      assertThat(oneAtATime.text()).isEqualTo(expected);
      assertThat(oneAtATime.hasEnded()).isFalse();
      pair.server().resume();
      assertThat(oneAtATime.text()).as("resume runs no callback").isEqualTo(expected);
    }
    until("the end is told", oneAtATime::hasEnded);
  }

  @Test
  void aFullTargetSuspendsItsSourceAndResumeDoesNotUndoThat() throws Exception {
    Recorder sink = new Recorder();
    Net.Pair back = open(Options.DEFAULT, new Recorder(), sink);
    back.server().pause();
    Net.Pair front = open((c, in) -> back.client().write(in));
    front.client().write(randomBytes(FLOOD));
    until("the target is full", () -> !back.client().isWritable());
    for (int i = 0; i < 300; i++) {
      front.server().pause();
      front.server().resume();
      loop.step();
      assertThat(back.client().queuedBytes()).isLessThan(512 * 1024);
    }
    assertThat(front.client().queuedBytes()).isPositive();
    back.server().resume();
    until("all has arrived", () -> sink.bytes.size() == FLOOD);
    assertThat(Arrays.mismatch(sink.bytes.toByteArray(), randomBytes(FLOOD))).isEqualTo(-1);
  }

  @Test
  void aSourceWaitsForEveryTargetThatItFilled() throws Exception {
    List<Net.Pair> targets =
        List.of(open(new Recorder()), open(Options.DEFAULT, new Recorder(), new Recorder()));
    targets.forEach(target -> target.server().pause());
    AtomicLong handled = new AtomicLong();
    Net.Pair source =
        open(
            Options.DEFAULT,
            new Recorder(),
            (c, in) -> {
              in.skip(1);
              if (handled.incrementAndGet() == 1) {
                targets.forEach(t -> t.client().write(new byte[FLOOD]));
              }
            });
    source.client().write("12");
    until("the first is handled", () -> handled.get() == 1);
    targets.get(0).server().resume();
    until("one target has drained", targets.get(0).client()::isWritable);
    steps(20);
    assertThat(handled).hasValue(1);
    targets.get(1).client().abort();
    until("the second is handled", () -> handled.get() == 2);
  }

  @Test
  void aWriterWithNoCauseIsToldWhenToGoOn() throws Exception {
    AtomicLong written = new AtomicLong();
    Recorder pump =
        new Recorder() {
          @Override
          public void onOpen(Connection c) {
            onDrain(c);
          }

          @Override
          public void onDrain(Connection c) {
            while (c.isWritable() && written.get() < FLOOD) {
              c.write(new byte[4096]);
              written.addAndGet(4096);
            }
            assertThat(c.queuedBytes()).isLessThanOrEqualTo(64 * 1024 + 4096);
          }
        };
    open(pump);
    until("all has arrived", () -> client.bytes.size() == FLOOD);
    assertThat(reports).isEmpty();
  }

  @Test
  void aReplyFromATimerReachesAPeerThatHasEnded() throws Exception {
    Net.Pair pair =
        open((c, in) -> {
          byte[] request = in.readBytes();
          loop.after(Duration.ofMillis(50), () -> c.write(request));
        });
    pair.client().write("late");
    pair.client().end();
    until("the reply arrives", () -> client.text().equals("late"));
    assertThat(closedInTime(client) == null).isTrue();
  }

  @Test
  void awaitedRepliesKeepTheirOrderAndOutliveThePeersEnd() throws Exception {
    List<CompletableFuture<String>> pending = new ArrayList<>();
    Net.Pair pair =
        open((c, in) -> {
          in.skip(1);
          for (int i = 0; i < 2; i++) {
            pending.add(new CompletableFuture<>());
            c.await(pending.getLast(), c::write);
          }
        });
    pair.client().write("12");
    pair.client().end();
    for (int first : new int[] {0, 2}) {
      until("a request is taken", () -> pending.size() == first + 2);
      pending.get(first + 1).complete("b" + first);
      steps(10);
      assertThat(pending).hasSize(first + 2);
      pending.get(first).complete("a" + first);
    }
    assertThat(closed(client) == null).isTrue();
    assertThat(client.text()).isEqualTo("a0b0a2b2");
  }

  @Test
  void closeWaitsForOffloadedWork() throws Exception {
    Net.Pair pair =
        open((c, in) -> {
          String request = in.readString();
          c.offload(() -> request + " " + loop.isCurrent(), c::write);
          c.close();
        });
    pair.client().write("x");
    until("the reply ends", client::hasEnded);
    assertThat(client.text()).isEqualTo("x false");
  }

  @Test
  void closeLosesNoReplyThoughInputIsUnread() throws Exception {
    Net.Pair pair =
        open((c, in) -> {
          c.write(randomBytes(FLOOD));
          c.close();
        });
    pair.client().write(new byte[FLOOD]);
    pair.client().end();
    assertThat(closed(client) == null).isTrue();
    assertThat(client.bytes.size()).isEqualTo(FLOOD);
  }

  @Test
  void closeGivesUpOnAPeerThatNeverEnds() throws Exception {
    Connection closing = open(server).server();
    closing.write("bye");
    closing.close();
    assertThat(closing.write("more")).isFalse();
    until("the peer has it all", client::hasEnded);
    assertThat(closedInTime(server) == null).isTrue();
    assertThat(client.text()).isEqualTo("bye");
  }

  @Test
  void endLeavesInputOpen() throws Exception {
    Net.Pair pair = open(server);
    pair.server().end();
    until("the end arrives", client::hasEnded);
    pair.client().write("still here");
    pair.client().end();
    assertThat(closed(server) == null).isTrue();
    assertThat(server.text()).isEqualTo("still here");
  }

  @Test
  void abortRunsNoCallbackItselfAndClosesOnce() throws Exception {
    Net.Pair pair = open(server);
    until("both are open", () -> server.events.contains("open") && client.events.contains("open"));
    pair.server().abort();
    pair.server().abort();
    pair.server().close();
    assertThat(server.events).containsExactly("open");
    assertThat(pair.server().write("x")).isFalse();
    assertThat(closed(server).reason()).isEqualTo(CloseReason.ABORTED);
    if (carriesResets()) assertThat(closed(client) != null && !client.hasEnded()).isTrue();
    loop.close();
    assertThat(server.events).containsExactly("open", "close");
  }

  @Test
  void aHandlerThatThrowsLosesNoEarlierReplyAndNoOtherConnection() throws Exception {
    Handler picky =
        (c, in) -> {
          if (in.readByte() == '!') throw new IllegalStateException("bad request");
          c.write("ok");
        };
    Recorder bystander = new Recorder();
    Net.Pair other = open(Options.DEFAULT, bystander, picky);
    open(picky).client().write("12!3");
    until("it is over", () -> client.closed.isDone() || client.hasEnded());
    assertThat(client.text()).isEqualTo("okok");
    assertThat(client.hasEnded()).isEqualTo(!carriesResets());
    assertThat(reports).singleElement().asString().contains("bad request");
    other.client().write("1");
    until("the other is served", () -> bystander.text().equals("ok"));
  }

  @Test
  void anEndInsideAMessageIsAFailure() throws Exception {
    CompletableFuture<ConnectionException> failure = new CompletableFuture<>();
    Net.Pair pair =
        open(
            new Handler() {
              @Override
              public void onData(Connection c, Input in) {}

              @Override
              public void onClose(Connection c, ConnectionException cause) {
                failure.complete(cause);
              }
            });
    pair.client().write("half");
    pair.client().end();
    until("it closes", failure::isDone);
    assertThat(failure.get().reason()).isEqualTo(CloseReason.TRUNCATED);
  }

  @Test
  void outputPastItsCapResetsTheConnection() throws Exception {
    Net.Pair pair = open(Options.DEFAULT.maxOutputBytes(1 << 20), client, server);
    pair.server().pause();
    until("a write is refused", () -> !pair.client().write(new byte[200_000]));
    assertThat(closed(client)).hasMessageContaining("maxOutputBytes");
  }

  @Test
  void inputPastItsCapFailsTheConnection() throws Exception {
    Recorder hoarder =
        new Recorder() {
          @Override
          public void onData(Connection c, Input in) {}
        };
    open(Options.DEFAULT.maxInputBytes(500_000), client, hoarder).client().write(new byte[1 << 20]);
    assertThat(closed(hoarder).reason()).isEqualTo(CloseReason.INPUT_LIMIT);
  }

  @Test
  void aPeerThatTakesNothingIsCutOff() throws Exception {
    Net.Pair pair = open(server);
    until("it is open", () -> client.events.contains("open"));
    pair.server().pause();
    pair.client().write(new byte[FLOOD]);
    assertThat(closedInTime(client).reason()).isEqualTo(CloseReason.STALLED);
    assertThat(loop.now()).isGreaterThanOrEqualTo(Duration.ofSeconds(60).toNanos());
  }

  @Test
  void trafficPutsTheIdleTimeoutOff() throws Exception {
    Net.Pair pair = open(Options.DEFAULT.idleTimeout(Duration.ofSeconds(100)), client, server);
    for (int sent = 1; sent <= 5; sent++) {
      pair.client().write("x");
      int expected = sent;
      until("it arrives", () -> server.bytes.size() == expected);
      skippedNanos += Duration.ofSeconds(50).toNanos();
      steps(5);
    }
    assertThat(server.closed).isNotDone();
    pair.client().pause();
    until(
        "one end times out",
        () ->
            (skippedNanos += 1_000_000_000) < 0
                || server.closed.isDone()
                || client.closed.isDone());
    assertThat((server.closed.isDone() ? server : client).closed.get())
        .hasMessageContaining("no bytes moved for 100 s");
  }

  @Test
  void closingTheLoopClosesEachEndOnce() throws Exception {
    open(server);
    until("both are open", () -> server.events.contains("open") && client.events.contains("open"));
    loop.close();
    assertThat(server.events).containsExactly("open", "close");
    assertThat(client.events).containsExactly("open", "close");
    assertThat(server.closed.get() != null).isTrue();
  }
}
