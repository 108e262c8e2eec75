package dev.spindle.buffer;

import static dev.spindle.support.Rig.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.buffer.pool.Block;
import dev.spindle.buffer.pool.Inbox;
import dev.spindle.buffer.pool.Output;
import dev.spindle.buffer.pool.Pool;
import dev.spindle.sys.Memory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class InputTest {
  @Property(seed = "1")
  void indexOfFindsWhatAPlainSearchFinds(@ForAll long seed, @ForAll byte wanted) {
    Random random = new Random(seed);
    byte[] bytes = new byte[1 + random.nextInt(60)];
    // Near misses are what a search by words gets wrong.
    int[] flips = {0, 1, 1, 2, 0x7f, 0x80, 0x80, 0x81, 0xfe, 0xff};
    for (int i = 0; i < bytes.length; i++) bytes[i] = (byte) (wanted ^ flips[random.nextInt(10)]);
    int skipped = random.nextInt(bytes.length);
    int from = random.nextInt(20);
    int to = random.nextInt(8) == 0 ? Integer.MAX_VALUE : random.nextInt(70) - 2;
    Input in = Input.of(bytes);
    in.skip(skipped);
    int expected =
        IntStream.range(from, Math.min(to, in.size()))
            .filter(i -> bytes[skipped + i] == wanted)
            .findFirst()
            .orElse(-1);
    assertThat(in.indexOf(wanted, from, to)).isEqualTo(expected);
  }

  @Property(seed = "2", tries = 200)
  void readsAgreeWithAByteBuffer(@ForAll long seed) {
    Random random = new Random(seed);
    byte[] bytes = new byte[200];
    random.nextBytes(bytes);
    Input in = Input.of(bytes);
    ByteBuffer model = ByteBuffer.wrap(bytes);
    while (model.remaining() >= 24) {
      int at = random.nextInt(8);
      assertThat(in.getLong(at)).isEqualTo(model.getLong(model.position() + at));
      assertThat(in.getInt(at)).isEqualTo(model.getInt(model.position() + at));
      assertThat(in.getShort(at)).isEqualTo(model.getShort(model.position() + at));
      assertThat(in.readInt()).isEqualTo(model.getInt());
      assertThat(in.readShort()).isEqualTo(model.getShort());
      assertThat(in.readLong()).isEqualTo(model.getLong());
      assertThat(in.readByte()).isEqualTo(model.get());
      byte[] expected = new byte[at];
      model.get(expected);
      byte[] got = new byte[at];
      switch (random.nextInt(3)) {
        case 0 -> got = in.readBytes(at);
        case 1 -> in.read(got, 0, at);
        default -> in.read(ByteBuffer.wrap(got));
      }
      assertThat(got).isEqualTo(expected);
      assertThat(in.size()).isEqualTo(model.remaining());
    }
  }

  @Property(seed = "3", tries = 200)
  void nothingOutsideTheUnreadBytesIsShownOrConsumed(@ForAll int index) {
    Input in = Input.of(new byte[20]);
    in.skip(10);
    int outside = index >= 0 && index <= 10 ? index + 11 : index;
    List<Runnable> calls =
        List.of(
            () -> in.get(outside),
            () -> in.getLong(outside),
            () -> in.skip(outside),
            () -> in.readBytes(outside),
            () -> in.readString(outside),
            () -> in.read(new byte[5], outside, 1));
    for (Runnable call : calls) {
      assertThatThrownBy(call::run).isInstanceOf(IndexOutOfBoundsException.class);
    }
    assertThat(in.size()).isEqualTo(10);
  }

  @Property(seed = "4", tries = 40)
  void leftoversSurviveTheReuseOfTheReadBufferAndAQueue(@ForAll long seed) {
    Random random = new Random(seed);
    byte[] stream = randomBytes(400_000);
    Pool pool = new Pool(() -> {});
    Memory shared = Memory.allocate(1 << 16);
    Inbox inbox = new Inbox();
    Output queue = new Output(pool);
    inbox.lend();
    for (int at = 0, count; at < stream.length; at += count) {
      count = Math.min(1 + random.nextInt(1 << random.nextInt(17)), stream.length - at);
      shared.buffer().put(0, stream, at, count);
      inbox.offer(pool, shared, 0, count);
      queue.add(inbox, random.nextInt(4) == 0 ? inbox.size() : random.nextInt(inbox.size()));
      inbox.keep(pool);
    }
    queue.add(inbox, inbox.size());
    inbox.keep(pool);
    ByteBuffer out = ByteBuffer.allocate(stream.length);
    while (queue.head() instanceof Block block) {
      int count = Math.min(block.size(), 1 + random.nextInt(9000));
      out.put(block.memory().buffer().slice(block.start(), count));
      queue.consume(count);
    }
    assertThat(Arrays.mismatch(out.array(), stream)).isEqualTo(-1);
    assertThat(pool.usedBytes()).isZero();
  }
}
