package dev.spindle.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.sys.Address;
import dev.spindle.sys.Errno;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

/** A loop that the test steps, and JDK sockets to play the other side. */
final class DatagramFixture implements AutoCloseable {
  static final DatagramHandler ECHO = datagram -> datagram.reply(datagram);

  final Loop loop;
  final List<String> reports = new ArrayList<>();
  private final List<DatagramSocket> sockets = new ArrayList<>();

  /** A handler that keeps what it is given. */
  static class Log implements DatagramHandler {
    final List<byte[]> datagrams = new ArrayList<>();
    final List<SysException> failures = new ArrayList<>();
    int drains;
    int closes;

    @Override
    public void onDatagram(Datagram datagram) throws Exception {
      datagrams.add(datagram.readBytes());
    }

    @Override
    public void onDrain(DatagramEndpoint endpoint) {
      drains++;
    }

    @Override
    public void onError(DatagramEndpoint endpoint, SysException failure) {
      failures.add(failure);
    }

    @Override
    public void onClose(DatagramEndpoint endpoint) {
      closes++;
    }

    List<String> texts() {
      return datagrams.stream().map(bytes -> new String(bytes, UTF_8)).toList();
    }

    List<Errno> errors() {
      return failures.stream().map(SysException::errno).toList();
    }
  }

  DatagramFixture() {
    try {
      loop = Loop.open();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    loop.onError((problem, cause) -> reports.add(problem + (cause == null ? "" : ": " + cause)));
  }

  DatagramEndpoint bind(DatagramHandler handler) throws IOException {
    return bind(Address.loopback(0), handler);
  }

  DatagramEndpoint bind(Address address, DatagramHandler handler) throws IOException {
    DatagramEndpoint endpoint = DatagramEndpoint.bind(loop, address);
    endpoint.handle(handler);
    return endpoint;
  }

  DatagramEndpoint connect(Address address, DatagramHandler handler) throws IOException {
    return connect(address, Options.DEFAULT, handler);
  }

  DatagramEndpoint connect(Address address, Options options, DatagramHandler handler)
      throws IOException {
    DatagramEndpoint endpoint = DatagramEndpoint.connect(loop, address, options);
    endpoint.handle(handler);
    return endpoint;
  }

  DatagramSocket jdk(String local) throws IOException {
    DatagramSocket socket = new DatagramSocket(Address.parse(local).toInet());
    sockets.add(socket);
    socket.setSoTimeout(1);
    socket.setReceiveBufferSize(1 << 20);
    return socket;
  }

  static Address addressOf(DatagramSocket socket) {
    return Address.of((InetSocketAddress) socket.getLocalSocketAddress());
  }

  static void send(DatagramSocket from, Address to, byte[] bytes) throws IOException {
    from.send(new DatagramPacket(bytes, bytes.length, to.toInet()));
  }

  DatagramPacket receivePacket(DatagramSocket socket) throws Exception {
    DatagramPacket packet = new DatagramPacket(new byte[65_536], 65_536);
    until(
        "a datagram arrives",
        () -> {
          try {
            socket.receive(packet);
            return true;
          } catch (SocketTimeoutException e) {
            return false;
          }
        });
    return packet;
  }

  byte[] receive(DatagramSocket socket) throws Exception {
    DatagramPacket packet = receivePacket(socket);
    return Arrays.copyOf(packet.getData(), packet.getLength());
  }

  void until(String what, Callable<Boolean> condition) throws Exception {
    Await.stepUntil(loop, what, condition);
  }

  void turns(int count) {
    for (int i = 0; i < count; i++) loop.step();
  }

  /** Returns whether the loop goes to sleep, which one that spins on an event never does. */
  boolean sleeps() {
    boolean[] rang = {false};
    long before = loop.turns();
    loop.after(Duration.ofMillis(100), () -> rang[0] = true);
    while (!rang[0]) loop.step(Await.PATIENCE);
    return loop.turns() - before < 40;
  }

  @Override
  public void close() {
    loop.close();
    sockets.forEach(DatagramSocket::close);
  }
}
