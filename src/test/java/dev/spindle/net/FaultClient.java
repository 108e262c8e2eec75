package dev.spindle.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.buffer.Input;
import dev.spindle.support.Recorder;
import java.util.Arrays;
import java.util.List;

/** A client that knows what it must be sent, and judges what came once its connection is over. */
final class FaultClient extends Recorder {
  private final String name;
  private final boolean http;
  private final List<byte[]> expected;

  /** With {@code http}, each expected array is the body of a reply, and otherwise bare bytes. */
  FaultClient(String name, boolean http, List<byte[]> expected) {
    this.name = name;
    this.http = http;
    this.expected = expected;
  }

  @Override
  public void onEnd(Connection connection, Input rest) throws Exception {
    super.onEnd(connection, rest);
    connection.close();
  }

  /** Fails on a wrong byte or a silent cut, and returns whether it was served in full. */
  boolean judge() {
    assertThat(events).as("the callbacks of " + name).containsOnlyOnce("close").endsWith("close");
    byte[] got = bytes.toByteArray();
    String text = new String(got, ISO_8859_1);
    int at = 0;
    for (byte[] body : expected) {
      if (http) {
        if (text.startsWith("HTTP/1.1 50", at)) return false;
        int blank = text.indexOf("\r\n\r\n", at);
        if (blank < 0) return cutAt(got.length);
        assertThat(text.substring(at, blank)).as(name).startsWith("HTTP/1.1 200 ");
        at = blank + 4;
      }
      int count = Math.min(body.length, got.length - at);
      assertThat(Arrays.mismatch(got, at, at + count, body, 0, count))
          .as("the first wrong byte of " + name)
          .isEqualTo(-1);
      if (count < body.length) return cutAt(got.length);
      at += count;
    }
    assertThat(got.length).as("the bytes sent to " + name).isEqualTo(at);
    return closed.join() == null;
  }

  private boolean cutAt(int count) {
    String what = name + ", cut after " + count + " bytes";
    assertThat(events).as(what).doesNotContain("end");
    assertThat(closed.join()).as(what).isNotNull();
    return false;
  }

  @Override
  public String toString() {
    return name + " " + bytes.size() + " " + events + " " + closed.getNow(null);
  }
}
