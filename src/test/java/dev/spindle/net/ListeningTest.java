package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.Probes;
import dev.spindle.loop.Loop;
import dev.spindle.loop.LoopGroup;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class ListeningTest extends SteppedSockets {
  private static final Address ANY_PORT = Address.loopback(0);
  private static final Callback<Connection> ECHO = c -> c.handle(Connection::write);

  private Socket served(Listener listener) throws Exception {
    Socket peer = own(Rig.connect(listener.address()));
    peer.getOutputStream().write('x');
    assertThat(receive(peer, 1)).isEqualTo("x");
    return peer;
  }

  @Test
  void aGroupSpreadsConnectionsEvenlyAndStillHasThePortToItself() throws Exception {
    Map<Loop, Integer> counts = new ConcurrentHashMap<>();
    LoopGroup group = own(LoopGroup.start(3));
    Listener listener =
        Net.listen(
            group,
            ANY_PORT,
            c -> {
              counts.merge(c.loop(), 1, Integer::sum);
              ECHO.accept(c);
            });
    for (int i = 0; i < 30; i++) Probes.assertEchoes(listener.address());
    assertThat(counts.values()).containsExactly(10, 10, 10);
    assertThatThrownBy(() -> Net.listen(loop, listener.address(), ECHO))
        .hasMessageStartingWith(
            "cannot listen on " + listener.address() + ": address already in use");
    Options sharing = Options.DEFAULT.socketOption(SocketOption.SO_REUSEPORT, 1);
    assertThatThrownBy(() -> Net.listen(loop, listener.address(), sharing, ECHO))
        .hasMessageContaining("EADDRINUSE");
    listener.close();
    served(Net.listen(loop, listener.address(), ECHO));
  }

  @Test
  void shuttingDownOneOfTwoSharingListenersDropsNobodyInItsQueue() throws Exception {
    Options sharing = Options.DEFAULT.socketOption(SocketOption.SO_REUSEPORT, 1);
    Listener old = Net.listen(loop, ANY_PORT, sharing, ECHO);
    Net.listen(own(LoopGroup.start(1)), old.address(), sharing, ECHO);
    List<Socket> peers = new ArrayList<>();
    for (int i = 0; i < 200; i++) peers.add(own(Rig.connect(old.address())));
    old.shutdown(Duration.ofHours(1));
    loop.step();
    meanwhile(() -> {
      for (Socket peer : peers) Probes.assertEchoes(peer);
      return null;
    });
    assertThat(old.connections()).isPositive();
  }

  @Test
  void pastTheCapAClientIsResetUntilAnotherLeaves() throws Exception {
    Listener listener = Net.listen(loop, ANY_PORT, Options.DEFAULT.maxConnections(2), ECHO);
    Socket first = served(listener);
    served(listener);
    for (int i = 0; i < 3; i++) {
      Socket refused = own(Rig.connect(listener.address()));
      assertThatThrownBy(() -> receive(refused, 1)).hasCauseInstanceOf(SocketException.class);
    }
    assertThat(reports).singleElement().asString().contains("maxConnections");
    first.close();
    until("one has left", () -> listener.connections() == 1);
    served(listener);
  }

  @Test
  void anAcceptCallbackThatThrowsCostsThatConnectionOnly() throws Exception {
    Listener listener =
        Net.listen(
            loop,
            ANY_PORT,
            c -> {
              if (reports.isEmpty()) throw new IOException("no room");
              ECHO.accept(c);
            });
    Socket refused = own(Rig.connect(listener.address()));
    assertThatThrownBy(() -> receive(refused, 1)).hasCauseInstanceOf(SocketException.class);
    served(listener);
    assertThat(listener.connections()).isOne();
    assertThat(reports).singleElement().asString().contains("no room");
  }

  @Test
  void shutdownTellsEachConnectionAndCutsOffThoseThatStay() throws Exception {
    Recorder polite =
        new Recorder() {
          @Override
          public void onShutdown(Connection c) {
            c.write("bye");
            c.close();
          }
        };
    List<Handler> handlers = new ArrayList<>(List.of(polite, recorder));
    Listener listener = Net.listen(loop, ANY_PORT, c -> c.handle(handlers.remove(0)));
    Socket leaving = own(Rig.connect(listener.address()));
    own(Rig.connect(listener.address()));
    until("both are accepted", handlers::isEmpty);
    Future<Void> done = listener.shutdown(Duration.ofHours(1));
    assertThat(receive(leaving, 10)).isEqualTo("bye");
    leaving.close();
    assertThat(closed(polite) == null).isTrue();
    assertThat(done).isNotDone();
    pass(Duration.ofHours(1));
    until("it is over", done::isDone);
    assertThat(recorder.events).containsExactly("open", "shutdown", "close");
    assertThat(closed(recorder).reason()).isEqualTo(CloseReason.SHUTDOWN);
    served(Net.listen(loop, listener.address(), ECHO));
  }

  @Test
  void addressesAgreeWithTheJdks() throws Exception {
    Link link = link(recorder);
    assertThat(link.connection().remoteAddress().toInet())
        .isEqualTo(link.peer().getLocalSocketAddress());
    assertThat(link.connection().localAddress().toInet())
        .isEqualTo(link.peer().getRemoteSocketAddress());
  }

  /** Returns a port that is ours and takes no connections: bound, and listening or not. */
  private int bound() throws SysException {
    int fd = Sockets.socket(Address.Family.IPV4, Sockets.STREAM);
    own(() -> Descriptors.close(fd));
    Sockets.bind(fd, ANY_PORT);
    return fd;
  }

  @Test
  void aRefusedConnectNamesTheAddress() throws Exception {
    Address refusing = Sockets.localAddress(bound());
    Net.connect(loop, refusing).handle(recorder);
    assertThat(closed(recorder))
        .hasMessage(
            "cannot connect to " + refusing + ": connection refused (connect: ECONNREFUSED)");
    assertThat(closed(recorder).reason()).isEqualTo(CloseReason.CONNECT_FAILED);
    assertThat(recorder.events).containsExactly("close");
  }

  @Test
  void aConnectThatGetsNoAnswerTimesOutOrCanBeClosedAndLeaksNothing() throws Exception {
    int fd = bound();
    Sockets.listen(fd, 0);
    Address full = Sockets.localAddress(fd);
    own(Rig.connect(full));
    Map<Integer, String> before = Probes.descriptors();
    Recorder impatient = new Recorder();
    Connection abandoned = Net.connect(loop, full);
    abandoned.handle(impatient);
    Net.connect(loop, full, Options.DEFAULT.connectTimeout(Duration.ofHours(1))).handle(recorder);
    abandoned.close();
    pass(Duration.ofMinutes(59));
    assertThat(impatient.events).containsExactly("close");
    assertThat(recorder.events).isEmpty();
    pass(Duration.ofMinutes(1));
    assertThat(closed(recorder)).hasMessageContaining(full + " did not answer in time");
    assertThat(before).containsAllEntriesOf(Probes.descriptors());
  }

  @Test
  void aServerThatAnswersAndResetsBeforeTheLoopLooksIsHeard() throws Exception {
    ServerSocket server = own(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
    Connection connection =
        Net.connect(loop, Address.of((InetSocketAddress) server.getLocalSocketAddress()));
    connection.handle(recorder);
    Link link = new Link(server.accept(), connection);
    link.send("too busy");
    link.reset();
    assertThat(closed(recorder).reason()).isEqualTo(CloseReason.BROKEN);
    assertThat(recorder.text()).isEqualTo("too busy");
  }

  @Test
  void anEmptyListOfLoopsIsRefusedAndTheSocketClosed() throws Exception {
    BoundSocket socket = BoundSocket.bind(Address.loopback(0), Sockets.STREAM, Options.DEFAULT);
    assertThatThrownBy(() -> Net.listen(List.of(), socket, Options.DEFAULT, Connection::close))
        .hasMessage("a listener needs at least one loop");
    assertThatThrownBy(socket::descriptor).hasMessageEndingWith("is closed");
  }
}
