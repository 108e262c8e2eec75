package dev.spindle.net;

import static dev.spindle.support.Rig.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.buffer.Input;
import dev.spindle.support.Recorder;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClosingTest extends SteppedSockets {
  @Test
  void aWriteToAClosedConnectionReachesNobody() throws Exception {
    List<Boolean> taken = new ArrayList<>();
    Link old =
        link(
            new Recorder() {
              @Override
              public void onClose(Connection c, ConnectionException failure) {
                taken.add(c.write("from onClose"));
              }
            });
    Descriptors.Pair pair = Sockets.pair(Sockets.STREAM);
    Net.adopt(loop, pair.first(), Options.DEFAULT).handle(recorder);
    old.connection().abort();
    // The lowest free number is most likely the one just closed.
    Connection successor = Net.adopt(loop, Descriptors.duplicate(pair.second()), Options.DEFAULT);
    Descriptors.close(pair.second());
    loop.offload(() -> "from a worker", (text, failure) -> taken.add(old.connection().write(text)));
    until("both have tried", () -> taken.size() == 2);
    successor.write("own");
    successor.end();
    until("it ends", recorder::hasEnded);
    assertThat(taken).containsExactly(false, false);
    assertThat(recorder.text()).isEqualTo("own");
  }

  @Test
  void aCopyOfAClosedDescriptorBringsNoEvents() throws Exception {
    Link link = link(recorder);
    int copy = Descriptors.duplicate(Net.descriptor(link.connection()));
    own(() -> Descriptors.close(copy));
    link.connection().abort();
    link.send("too late");
    assertSleeps();
    assertThat(recorder.events).containsExactly("open", "close");
  }

  @Test
  void aReplyIsWholeThoughTheRequestWasNotRead() throws Exception {
    byte[] reply = randomBytes(1 << 20);
    Link link =
        link((c, in) -> {
          in.skip(Math.min(10, in.size()));
          c.write(reply);
          c.close();
        });
    byte[] got =
        meanwhile(() -> {
          link.peer().getOutputStream().write(new byte[FLOOD]);
          return link.peer().getInputStream().readAllBytes();
        });
    assertThat(Arrays.mismatch(got, reply)).isEqualTo(-1);
  }

  @Test
  void aSlowReplyReachesAClientThatHasHalfClosed() throws Exception {
    Link link =
        link((c, in) -> {
          byte[] request = in.readBytes();
          loop.after(Duration.ofMillis(50), () -> c.write(request));
        });
    link.send("slow");
    link.peer().shutdownOutput();
    assertThat(receive(link.peer(), 4)).isEqualTo("slow");
  }

  @Test
  void theEndComesOnceAfterAllDataThoughTheReaderPauses() throws Exception {
    Recorder slow =
        new Recorder() {
          @Override
          public void onData(Connection c, Input in) throws IOException {
            assertThat(hasEnded()).isFalse();
            bytes.write(in.readBytes(Math.min(1024, in.size())));
            c.pause();
            loop.execute(c::resume);
          }
        };
    Link link = link(slow);
    link.peer().getOutputStream().write(randomBytes(32 * 1024));
    link.peer().close();
    until("it ends", slow::hasEnded);
    assertSleeps();
    assertThat(slow.bytes.toByteArray()).isEqualTo(randomBytes(32 * 1024));
    assertThat(slow.events).containsExactly("open", "end");
  }

  @Test
  void anEndThatSharesAnEventWithAShortReadIsSeen() throws Exception {
    Link link = link(recorder);
    link.send("short");
    link.peer().shutdownOutput();
    until("it ends", recorder::hasEnded);
    assertThat(recorder.text()).isEqualTo("short");
  }

  @Test
  void aReadCutShortByUrgentDataIsNotTakenForTheEnd() throws Exception {
    Link link = link(recorder);
    link.send("before ");
    link.peer().sendUrgentData('!');
    link.send("after");
    link.peer().shutdownOutput();
    until("it ends", recorder::hasEnded);
    assertThat(recorder.text()).isEqualTo("before after");
  }

  @ParameterizedTest
  @CsvSource({"reset,''", "reset,unread", "fin,''", "fin,unread", "both,''", "both,unread"})
  void aPausedConnectionWhosePeerLeavesDoesNotSpin(String how, String words) throws Exception {
    Link link = link(recorder);
    link.connection().pause();
    link.send(words);
    if (how.equals("reset")) link.reset();
    else link.peer().shutdownOutput();
    if (how.equals("both")) link.connection().end();
    assertSleeps();
    assertThat(recorder.text()).isEmpty();
    link.connection().resume();
    if (how.equals("reset")) assertThat(closed(recorder).reason()).isEqualTo(CloseReason.BROKEN);
    else until("it ends", recorder::hasEnded);
    assertThat(recorder.text()).isEqualTo(words);
    assertSleeps();
  }

  @Test
  void thePeersLastWordsOutliveAFailedWrite() throws Exception {
    Link link = link(recorder);
    link.connection().pause();
    link.send("last words");
    link.peer().close();
    until("a write fails", () -> !link.connection().write("more"));
    link.connection().resume();
    assertThat(closed(recorder).reason()).isEqualTo(CloseReason.BROKEN);
    assertThat(recorder.text()).isEqualTo("last words");
  }

  @Test
  void aFailureWithEveryTimeoutOffStillDeliversWhatWasWritten() throws Exception {
    Link link =
        link(Options.DEFAULT.stallTimeout(Options.NEVER).lingerTimeout(Options.NEVER), recorder);
    link.connection().write(new byte[FLOOD]);
    link.connection().fail(new ConnectionException(CloseReason.PROTOCOL, "bad request", null));
    assertThat(receive(link.peer(), FLOOD).length()).isEqualTo(FLOOD);
    assertThat(closed(recorder).reason()).isEqualTo(CloseReason.PROTOCOL);
    assertThat(reports).isEmpty();
  }
}
