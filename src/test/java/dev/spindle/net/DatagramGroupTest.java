package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.loop.LoopGroup;
import dev.spindle.support.Await;
import dev.spindle.sys.Address;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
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

  @Test
  void aSocketForIpv6AloneCanBeShared() throws Exception {
    Options only = Options.DEFAULT.socketOption(SocketOption.IPV6_V6ONLY, 1);
    List<Integer> seen = new CopyOnWriteArrayList<>();
    try (LoopGroup loops = LoopGroup.start(2)) {
      BoundSocket socket = BoundSocket.bind(Address.parse("[::1]:0"), Sockets.DATAGRAM, only);
      DatagramGroup.open(
          loops.loops(),
          socket,
          only,
          e -> seen.add(Sockets.get(e.descriptor(), SocketOption.IPV6_V6ONLY)));
      assertThat(seen).containsExactly(1, 1);
    }
  }

  @Test
  void aPausedEndpointLeavesTheWakeUpToAnother() throws Exception {
    List<DatagramEndpoint> endpoints = new CopyOnWriteArrayList<>();
    CompletableFuture<String> heard = new CompletableFuture<>();
    try (LoopGroup loops = LoopGroup.start(2);
        DatagramSocket client = new DatagramSocket()) {
      BoundSocket socket = BoundSocket.bind(Address.loopback(0), Sockets.DATAGRAM, Options.DEFAULT);
      DatagramGroup.open(
          loops.loops(),
          socket,
          Options.DEFAULT,
          e -> {
            e.handle(datagram -> heard.complete(datagram.readString()));
            endpoints.add(e);
          });
      DatagramEndpoint first = endpoints.get(0);
      Await.result(CompletableFuture.runAsync(first::pause, first.loop()));
      client.send(new DatagramPacket(new byte[] {'a'}, 1, socket.address().toInet()));
      assertThat(Await.result(heard)).isEqualTo("a");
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
