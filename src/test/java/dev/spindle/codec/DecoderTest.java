package dev.spindle.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class DecoderTest {
  /** Sends bytes in pieces, and returns the messages. A failure adds its message at the end. */
  private static List<String> decode(Decoder<?> decoder, byte[] bytes, int piece) throws Exception {
    List<String> messages = new ArrayList<>();
    try (Loop loop = Loop.open()) {
      Net.Pair pair = Net.pair(loop, Options.DEFAULT);
      Recorder client = new Recorder();
      pair.client().handle(client);
      pair.server()
          .handle(
              new MessageHandler<Object>(decoder) {
                @Override
                public void onMessage(Connection c, Object message) {
                  messages.add(
                      message instanceof byte[] raw ? new String(raw, UTF_8) : (String) message);
                  c.write("!");
                }

                @Override
                public void onClose(Connection c, ConnectionException failure) {
                  if (failure != null) messages.add(failure.reason().name());
                }
              });
      for (int at = 0; at < bytes.length; at += piece) {
        pair.client().write(bytes, at, Math.min(piece, bytes.length - at));
        loop.step();
      }
      pair.client().end();
      Await.stepUntil(loop, "it closes", client.closed::isDone);
    }
    return messages;
  }

  private static List<String> decode(Decoder<?> decoder, String text) throws Exception {
    return decode(decoder, text.getBytes(UTF_8), 1);
  }

  @Property(seed = "1", tries = 200)
  void linesAreTheSameHoweverTheyAreSplit(
      @ForAll @Chars({'a', 'é', '\r', '\n', '\0'}) @StringLength(max = 60) String text,
      @ForAll @IntRange(min = 1, max = 40) int piece)
      throws Exception {
    List<String> expected = new ArrayList<>(Arrays.asList(text.split("\r?\n", -1)));
    if (expected.getLast().isEmpty()) expected.removeLast();
    assertThat(decode(Decoder.lines(200), text.getBytes(UTF_8), piece)).isEqualTo(expected);
  }

  @Property(seed = "2", tries = 200)
  void aDelimiterThatOverlapsItselfIsFoundWhereStringFindsIt(
      @ForAll @Chars({'a', 'b'}) @StringLength(max = 60) String text,
      @ForAll @IntRange(min = 1, max = 40) int piece)
      throws Exception {
    List<String> expected = new ArrayList<>(Arrays.asList(text.split("aab", -1)));
    if (!expected.removeLast().isEmpty()) expected.add("TRUNCATED");
    assertThat(decode(Decoder.delimited("aab".getBytes(UTF_8), 100), text.getBytes(UTF_8), piece))
        .isEqualTo(expected);
  }

  @Property(seed = "3", tries = 100)
  void lengthPrefixesOfEverySizeAreRead(
      @ForAll @Size(max = 5) List<@Chars({'x', '\0'}) @StringLength(max = 255) String> messages,
      @ForAll @IntRange(min = 1, max = 8) int prefix,
      @ForAll @IntRange(min = 1, max = 300) int piece)
      throws Exception {
    ByteArrayOutputStream stream = new ByteArrayOutputStream();
    for (String message : messages) {
      stream.write(ByteBuffer.allocate(8).putLong(message.length()).array(), 8 - prefix, prefix);
      stream.write(message.getBytes(UTF_8));
    }
    assertThat(decode(Decoder.lengthPrefixed(prefix, 255), stream.toByteArray(), piece))
        .isEqualTo(messages);
  }

  @Test
  void aMessageMayReachItsLimitButNotPassIt() throws Exception {
    assertThat(decode(Decoder.lines(3), "abc\r\nabc\nabcd\nx\n"))
        .containsExactly("abc", "abc", "PROTOCOL");
    assertThat(decode(Decoder.lines(3), "abc\nabcdefgh\n".getBytes(UTF_8), 99))
        .containsExactly("abc", "PROTOCOL");
    assertThat(decode(Decoder.delimited(new byte[] {';', ';'}, 3), "abc;;abcd;;"))
        .containsExactly("abc", "PROTOCOL");
    assertThat(decode(Decoder.lengthPrefixed(1, 3), "\3abc\4")).containsExactly("abc", "PROTOCOL");
  }

  @Test
  void aHugeLengthIsRefusedBeforeItsBytesCome() {
    byte[] prefix = ByteBuffer.allocate(8).putLong(-1).array();
    assertThatThrownBy(() -> Decoder.lengthPrefixed(8, Integer.MAX_VALUE).decode(Input.of(prefix)))
        .hasMessageContaining("longer than the limit");
  }

  @Test
  void bytesThatWereScannedAreNotScannedAgain() throws Exception {
    for (Decoder<?> decoder :
        List.of(Decoder.lines(99), Decoder.delimited(new byte[] {'\n'}, 99))) {
      assertThat(decoder.decode(Input.of("aaaa".getBytes(UTF_8)))).isNull();
      // Only a second look at the first four bytes could find this delimiter.
      assertThat(decoder.decode(Input.of("a\naaa".getBytes(UTF_8)))).isNull();
    }
  }

  @Test
  void aLongLineCostsItsSenderNoEarlierReplyAndIsReported() throws Exception {
    try (Rig rig = new Rig()) {
      var listener =
          rig.listen(
              c -> c.handle(Decoder.lines(8).handler((peer, line) -> peer.write(line + "\n"))));
      try (Socket socket = Rig.connect(listener.address())) {
        socket.getOutputStream().write("short\nfar too long\n".getBytes(UTF_8));
        assertThat(socket.getInputStream().readNBytes(6)).asString(UTF_8).isEqualTo("short\n");
        assertThatThrownBy(socket.getInputStream()::read).isInstanceOf(IOException.class);
      }
      Await.until("it is reported", () -> !rig.reports.isEmpty());
      assertThat(rig.reports).singleElement().asString().contains("127.0.0.1", "limit of 8 bytes");
    }
  }
}
