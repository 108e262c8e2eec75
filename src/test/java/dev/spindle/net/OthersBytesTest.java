package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.buffer.Input;
import dev.spindle.support.Recorder;
import dev.spindle.sys.Address;
import java.net.DatagramSocket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Misuse that could show one peer the bytes of another, which shared memory still holds. */
class OthersBytesTest {
  private final DatagramFixture net = new DatagramFixture();

  @AfterEach
  void close() {
    net.close();
  }

  /** Stands for a buffer whose limit another thread lowers, between the count and the copy. */
  private static Input shrunken(int claimed, int real) {
    return new Input(ByteBuffer.allocate(real)) {
      {
        end = claimed;
        borrower = Thread.currentThread();
      }
    };
  }

  @Test
  void aKeptDatagramNeverComesBackToLife() throws Exception {
    List<Datagram> kept = new ArrayList<>();
    DatagramEndpoint server =
        net.bind(datagram -> {
          kept.add(datagram);
          if (kept.size() > 1) {
            assertThatThrownBy(kept.get(0)::size).hasMessageContaining("lent");
          }
          if (kept.size() < 1000) datagram.reply("again");
        });
    server.peer(server.localAddress()).send("first");
    net.until("all arrive", () -> kept.size() == 1000);
    assertThat(kept).doesNotHaveDuplicates();
    assertThat(net.reports).isEmpty();
  }

  @Test
  void aDatagramWhoseCopyFailsIsNotSentWithOldBytes() throws Exception {
    DatagramEndpoint server = net.bind(DatagramFixture.ECHO);
    DatagramSocket first = net.jdk("0");
    DatagramSocket second = net.jdk("0");
    server.peer(DatagramFixture.addressOf(first)).send("secret");
    assertThat(net.receive(first)).asString().isEqualTo("secret");
    Peer peer = server.peer(DatagramFixture.addressOf(second));
    assertThatThrownBy(() -> peer.send(shrunken(6, 1))).isInstanceOf(RuntimeException.class);
    peer.send("own");
    assertThat(net.receive(second)).asString().isEqualTo("own");
  }

  @Test
  void aWriteWhoseCopyFailsEndsTheStreamAndLeavesNoGap() throws Exception {
    Recorder reader = new Recorder();
    Listener listener = Net.listen(net.loop, Address.loopback(0), c -> c.handle(reader));
    Connection writer = Net.connect(net.loop, listener.address());
    net.until("it connects", () -> reader.events.contains("open"));
    assertThatThrownBy(() -> writer.write(shrunken(400_000, 300_000)))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThat(writer.write("after the gap")).isFalse();
    net.until("it closes", reader.closed::isDone);
    assertThat(reader.closed.get()).isNotNull();
  }
}
