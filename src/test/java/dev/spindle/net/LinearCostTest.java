package dev.spindle.net;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.spindle.buffer.Input;
import dev.spindle.codec.Decoder;
import dev.spindle.http.Http;
import dev.spindle.http.HttpLimits;
import dev.spindle.loop.Timer;
import dev.spindle.support.Recorder;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

/** Ten times the size costs about ten times the allocation, turns and memory, not a hundred. */
class LinearCostTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  /** Buffers double, so a size may just miss one step and ten times it just take another. */
  private static final int ALLOWED_GROWTH = 25;

  private interface Work {
    void run(Meter meter, int size) throws Exception;
  }

  /** Two ends in memory, and what has been spent on them. */
  private static final class Meter {
    final Stage stage;
    final Net.Pair pair;
    final Recorder replies = new Recorder();
    long peakPooledBytes;

    /** Unread input that has been copied to another block. */
    long movedBytes;

    private Object block;

    Meter(Stage stage) {
      this.stage = stage;
      pair = Net.pair(stage.loop, Stage.PATIENT);
      pair.client().handle(replies);
    }

    void step() {
      peakPooledBytes = Math.max(peakPooledBytes, pair.server().hub.pool.usedBytes());
      stage.step(Duration.ZERO);
      var inbox = pair.server().inbound.inbox;
      if (inbox.held() == 0 || inbox.memory() == block) return;
      block = inbox.memory();
      movedBytes += inbox.held();
    }

    void trickle(String text, int piece) {
      byte[] bytes = text.getBytes(US_ASCII);
      for (int at = 0; at < bytes.length; at += piece, step()) {
        pair.client().write(bytes, at, Math.min(piece, bytes.length - at));
      }
    }

    void stepUntil(BooleanSupplier done) {
      for (; !done.getAsBoolean(); step()) {
        if (stage.loop.turns() > 1_000_000) throw new AssertionError("it never ends");
      }
    }
  }

  private static long[] measure(Work work, int size) throws Exception {
    try (Stage stage = new Stage()) {
      Meter meter = new Meter(stage);
      long before = THREADS.getCurrentThreadAllocatedBytes();
      work.run(meter, size);
      long allocated = THREADS.getCurrentThreadAllocatedBytes() - before;
      return new long[] {allocated, stage.loop.turns(), meter.peakPooledBytes, meter.movedBytes};
    }
  }

  private static void assertLinear(int usualSize, Work work) throws Exception {
    // The first run loads classes.
    measure(work, usualSize);
    long[] usual = measure(work, usualSize);
    long[] large = measure(work, 10 * usualSize);
    String[] names = {"allocation", "turns", "pooled memory", "input moved"};
    for (int i = 0; i < names.length; i++) {
      assertThat(large[i]).as(names[i]).isLessThanOrEqualTo(ALLOWED_GROWTH * usual[i]);
    }
  }

  @Test
  void aLongLineThatTrickles() throws Exception {
    assertLinear(
        50_000,
        (meter, size) -> {
          meter.pair.server().handle(Decoder.lines(size).handler(Connection::write));
          meter.trickle("x".repeat(size) + "\n", 100);
          meter.stepUntil(() -> meter.replies.bytes.size() == size);
        });
  }

  /**
   * Scanning allocates nothing, so a delimiter is planted where only a second scan would see it.
   */
  @Test
  void aDecoderScansEachByteOnce() throws Exception {
    for (Decoder<?> decoder :
        new Decoder<?>[] {Decoder.lines(1000), Decoder.delimited(new byte[] {'\n', '\n'}, 1000)}) {
      byte[] bytes = new byte[200];
      assertThat(decoder.decode(Input.of(Arrays.copyOf(bytes, 100)))).isNull();
      Arrays.fill(bytes, 0, 90, (byte) '\n');
      assertThat(decoder.decode(Input.of(bytes))).isNull();
    }
  }

  @Test
  void manyHeadersThatTrickle() throws Exception {
    HttpLimits limits = HttpLimits.DEFAULT.maxHeaders(10_000).maxHeadBytes(1 << 20);
    assertLinear(
        250,
        (meter, size) -> {
          Http.serve(meter.pair.server(), limits, x -> x.respond(200, "text/plain", x.header("z")));
          String headers = ("Name: " + "x".repeat(100) + "\r\n").repeat(size);
          meter.trickle("GET / HTTP/1.1\r\nHost: a\r\n" + headers + "Z: last\r\n\r\n", 50);
          meter.stepUntil(() -> meter.replies.text().endsWith("last"));
        });
  }

  @Test
  void aDeepPipelineOfRequestsThatAreAnsweredLater() throws Exception {
    assertLinear(
        1000,
        (meter, size) -> {
          int[] answered = {0};
          Http.serve(
              meter.pair.server(),
              x ->
                  meter.stage.loop.execute(() -> {
                    x.respond(204);
                    answered[0]++;
                  }));
          meter.pair.client().write("GET / HTTP/1.1\r\nHost: a\r\n\r\n".repeat(size));
          meter.stepUntil(() -> answered[0] == size);
        });
  }

  @Test
  void manyTimersThatAreSetAndSetAgain() throws Exception {
    assertLinear(
        10_000,
        (meter, size) -> {
          int[] fired = {0};
          for (int i = 0; i < size; i++) {
            Timer timer = meter.stage.loop.after(Duration.ofSeconds(i), () -> fired[0]++);
            timer.reset(Duration.ofNanos(size - i));
          }
          meter.stage.nanos += size;
          meter.stepUntil(() -> fired[0] == size);
        });
  }

  @Test
  void manySmallWritesThatQueue() throws Exception {
    assertLinear(
        20_000,
        (meter, size) -> {
          ByteBuffer message = ByteBuffer.allocate(10);
          for (int i = 0; i < size; i++) meter.pair.server().write(message.clear());
          meter.stepUntil(() -> meter.replies.bytes.size() == 10 * size);
        });
  }
}
