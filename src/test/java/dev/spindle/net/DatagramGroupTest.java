package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.loop.LoopGroup;
import dev.spindle.support.Await;
import dev.spindle.sys.Address;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class DatagramGroupTest {
  @Test
  void answersUntilItIsShutDownAndThenFreesTheAddress() throws Exception {
    DatagramHandler echo = datagram -> datagram.reply(datagram);
    try (LoopGroup loops = LoopGroup.start(3);
        DatagramSocket client = new DatagramSocket()) {
      BoundSocket socket = BoundSocket.bind(Address.loopback(0), Sockets.DATAGRAM, Options.DEFAULT);
      var group = DatagramGroup.open(loops.loops(), socket, Options.DEFAULT, e -> e.handle(echo));
      client.setSoTimeout((int) Await.PATIENCE.toMillis());
      client.send(new DatagramPacket(new byte[] {42}, 1, socket.address().toInet()));
      var reply = new DatagramPacket(new byte[1], 1);
      client.receive(reply);
      assertThat(reply.getData()).containsExactly(42);
      assertThat(isFree(socket.address())).isFalse();
      Await.result(group.shutdown(Duration.ofHours(1)));
      assertThat(isFree(socket.address())).isTrue();
    }
  }

  @Test
  void aFailureOnOneLoopClosesTheSocketOnAll() throws Exception {
    AtomicInteger opened = new AtomicInteger();
    Callback<DatagramEndpoint> failSecond =
        endpoint -> {
          if (opened.incrementAndGet() == 2) throw new IOException("no handler");
        };
    try (LoopGroup loops = LoopGroup.start(3)) {
      BoundSocket socket = BoundSocket.bind(Address.loopback(0), Sockets.DATAGRAM, Options.DEFAULT);
      assertThatThrownBy(
              () -> DatagramGroup.open(loops.loops(), socket, Options.DEFAULT, failSecond))
          .hasMessage("no handler");
      Await.until("the address is free", () -> isFree(socket.address()));
    }
  }

  private static boolean isFree(Address address) {
    try {
      new DatagramSocket(address.toInet()).close();
      return true;
    } catch (SocketException inUse) {
      return false;
    }
  }
}
