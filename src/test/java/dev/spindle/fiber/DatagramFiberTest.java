package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.fiber.BlockingEndpoint.Packet;
import dev.spindle.net.DatagramEndpoint;
import dev.spindle.net.Peer;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.SysException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatagramFiberTest extends OnFibers {
  private BlockingEndpoint bind(Address address) throws Exception {
    return rig.call(() -> BlockingEndpoint.of(DatagramEndpoint.bind(loop, address)));
  }

  private BlockingEndpoint connect(BlockingEndpoint to) throws Exception {
    Address address = to.endpoint().localAddress();
    return rig.call(() -> BlockingEndpoint.of(DatagramEndpoint.connect(loop, address)));
  }

  @Test
  void echoesEmptyAndLargeDatagramsUntilClosed() throws Exception {
    BlockingEndpoint socket = bind(Address.loopback(0));
    Fiber<Void> echo =
        parked(() -> {
          while (true) {
            Packet packet = socket.receive();
            socket.send(packet.peer(), packet.bytes());
          }
        });
    try (var client = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
      // Not connected, because the JDK would then leave an empty datagram unsent.
      var server = socket.endpoint().localAddress().toInet();
      client.setSoTimeout((int) Await.PATIENCE.toMillis());
      for (int size : new int[] {0, 1, 65_507}) {
        client.send(new DatagramPacket(Rig.randomBytes(size), size, server));
        DatagramPacket reply = new DatagramPacket(new byte[65_536], 65_536);
        client.receive(reply);
        assertThat(Arrays.copyOf(reply.getData(), reply.getLength()))
            .isEqualTo(Rig.randomBytes(size));
      }
    }
    socket.close();
    assertThat(failure(echo)).isInstanceOf(SocketException.class).hasMessageEndingWith("closed");
  }

  @Test
  void aSenderWaitsForASlowReceiverAndNothingIsLost(@TempDir Path folder) throws Exception {
    BlockingEndpoint receiver = bind(Address.parse("unix:" + folder.resolve("socket")));
    BlockingEndpoint sender = connect(receiver);
    Peer peer = sender.endpoint().peer();
    AtomicInteger sent = new AtomicInteger();
    Fiber<Void> sending =
        parked(() -> {
          for (int i = 0; i < 5000; i = sent.incrementAndGet()) {
            sender.send(peer, ByteBuffer.allocate(1000).putInt(i).array());
          }
        });
    assertThat(sent.get()).isLessThan(5000);
    for (int i = 0; i < 5000; i++) {
      assertThat(ByteBuffer.wrap(receiver.receive().bytes()).getInt()).isEqualTo(i);
    }
    result(sending);
  }

  @Test
  void aRefusalIsThrownToTheReceiverAndLeavesItOpen() throws Exception {
    BlockingEndpoint gone = bind(Address.loopback(0));
    BlockingEndpoint client = connect(gone);
    rig.run(gone::close);
    Fiber<Void> first = parked(client::receive);
    client.send(client.endpoint().peer(), new byte[1]);
    assertThat(failure(first))
        .isInstanceOf(SysException.class)
        .hasMessageContaining("ECONNREFUSED");
    Fiber<Void> second = parked(client::receive);
    rig.close();
    assertThat(failure(second)).hasMessageEndingWith("closed");
  }
}
