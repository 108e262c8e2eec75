package dev.spindle.net;

import static dev.spindle.net.DatagramFixture.ECHO;
import static dev.spindle.net.DatagramFixture.addressOf;
import static dev.spindle.net.DatagramFixture.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.net.DatagramFixture.Log;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Sockets;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.StandardSocketOptions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Wildcards, groups, broadcasts and a small MTU, in a network that is the child's own. */
class UdpNamespaceTest {
  private static final String SET_UP =
      """
      set -e
      ip=$1; shift
      $ip link set lo up mtu 1500
      $ip link add name near type veth peer name far
      $ip address add 10.9.0.1/24 broadcast + dev near
      $ip address add fe80::1/64 dev near nodad
      $ip address add fd00::1/64 dev near nodad
      $ip address add fd00::2/64 dev near nodad
      $ip link set far up
      $ip link set near up
      until $ip -6 route show table local | grep -q 'ff00::/8 dev near'; do sleep 0.05; done
      exec "$@"
      """;

  @Test
  void wildcardsGroupsBroadcastsAndSmallRoutes() throws Exception {
    try (Child probe = Child.program("unshare", "-rn", "true")) {
      Child.require(probe.exitCode() == 0, "network namespaces are not allowed");
    }
    List<String> command = new ArrayList<>(List.of("-rn", "sh", "-c", SET_UP, "sh"));
    command.addAll(List.of(Child.find("ip"), Child.JAVA, "--enable-native-access=ALL-UNNAMED"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Inside.class.getName()));
    try (Child child = Child.program("unshare", command.toArray(String[]::new))) {
      assertThat(child.succeed()).contains("passed");
    }
  }

  static final class Inside {
    private Inside() {}

    public static void main(String[] args) throws Exception {
      assertThat(NetworkInterface.getByName("near")).as("the test's own interface").isNotNull();
      try (DatagramFixture net = new DatagramFixture()) {
        repliesComeFromTheAddressAsked(net, "0.0.0.0", "127.0.0.1:0", "127.0.0.2");
        repliesComeFromTheAddressAsked(net, "::", "127.0.0.1:0", "127.0.0.3");
        repliesComeFromTheAddressAsked(net, "::", "[fd00::1]:0", "fd00::2");
        repliesComeFromTheAddressAsked(net, "::", "[fd00::1]:0", "fe80::1%near");
        whatWasQueuedBeforeOpeningIsAnsweredRightly(net);
        for (String wildcard : List.of("0.0.0.0", "::")) {
          aBroadcastIsAnswered(net, wildcard);
          membersHearAGroupAndOthersDoNot(net, wildcard, "239.1.2.3", "10.9.0.1:0");
        }
        membersHearAGroupAndOthersDoNot(net, "::", "ff12::123", "[fd00::1]:0");
        aRunOverTheMtuGoesOneByOne(net, "127.0.0.1:0");
        aRunOverTheMtuGoesOneByOne(net, "[::1]:0");
        assertThat(net.reports).isEmpty();
      }
      System.out.println("passed");
    }

    private static Address senderOf(DatagramPacket packet) {
      return Address.of((InetSocketAddress) packet.getSocketAddress());
    }

    private static void repliesComeFromTheAddressAsked(
        DatagramFixture net, String wildcard, String from, String host) throws Exception {
      DatagramEndpoint server =
          net.bind(
              Address.of(wildcard, 0),
              datagram -> {
                String text = datagram.peer() + " " + datagram.destination();
                datagram.reply(text);
                datagram.reply(text);
                net.loop.execute(asTask(datagram.peer(), text));
              });
      Address asked = Address.of(host, server.localAddress().port());
      DatagramSocket client = net.jdk(from);
      send(client, asked, new byte[1]);
      assertThat(net.receive(client)).asString().isEqualTo(addressOf(client) + " " + asked);
      for (int i = 0; i < 2; i++) assertThat(senderOf(net.receivePacket(client))).isEqualTo(asked);
    }

    private static Runnable asTask(Peer peer, String text) {
      return () -> peer.send(text);
    }

    private static void whatWasQueuedBeforeOpeningIsAnsweredRightly(DatagramFixture net)
        throws Exception {
      var socket = BoundSocket.bind(Address.of("0.0.0.0", 0), Sockets.DATAGRAM, Options.DEFAULT);
      Address asked = Address.of("127.0.0.2", socket.address().port());
      DatagramSocket client = net.jdk("0");
      send(client, asked, new byte[1]);
      DatagramEndpoint.open(net.loop, socket, Options.DEFAULT).handle(ECHO);
      assertThat(senderOf(net.receivePacket(client))).isEqualTo(asked);
    }

    private static void aBroadcastIsAnswered(DatagramFixture net, String wildcard)
        throws Exception {
      int port = net.bind(Address.of(wildcard, 0), ECHO).localAddress().port();
      DatagramSocket client = net.jdk("10.9.0.1:0");
      send(client, Address.of("10.9.0.255", port), new byte[1]);
      assertThat(senderOf(net.receivePacket(client))).isEqualTo(Address.of("10.9.0.1", port));
    }

    private static void membersHearAGroupAndOthersDoNot(
        DatagramFixture net, String wildcard, String host, String from) throws Exception {
      NetworkInterface lan = NetworkInterface.getByName("near");
      var loop = net.loop;
      var member = DatagramEndpoint.bind(loop, Address.of(wildcard, 0));
      Address group = Address.of(host, member.localAddress().port());
      member.join(group, lan);
      member.handle(datagram -> datagram.reply("heard on " + datagram.destination().host()));

      Log unjoined = new Log();
      Address outsider = net.bind(Address.of(wildcard, 0), unjoined).localAddress();
      DatagramSocket client = net.jdk(from);
      client.setOption(StandardSocketOptions.IP_MULTICAST_IF, lan);
      send(client, Address.of(host, outsider.port()), new byte[1]);
      send(client, group, new byte[1]);
      assertThat(net.receive(client)).asString().isEqualTo("heard on " + host);

      Log answers = new Log();
      var sender = net.bind(Address.of(wildcard, 0), answers);
      sender.multicast(lan, 1, true);
      Peer everyone = sender.peer(group);
      for (int i = 0; i < 5; i++) everyone.send("anyone there?");
      net.until("each is answered", () -> answers.datagrams.size() == 5);

      member.leave(group, lan);
      send(client, group, new byte[1]);
      send(client, Address.of(addressOf(client).host(), group.port()), new byte[1]);
      assertThat(net.receive(client)).asString().isEqualTo("heard on " + addressOf(client).host());
      assertThat(unjoined.datagrams).isEmpty();
      assertThatThrownBy(() -> member.join(Address.loopback(0), lan))
          .hasMessageContaining("join the multicast group 127.0.0.1");
    }

    private static void aRunOverTheMtuGoesOneByOne(DatagramFixture net, String local)
        throws Exception {
      DatagramSocket receiver = net.jdk(local);
      Log log = new Log();
      DatagramEndpoint sender = net.connect(addressOf(receiver), log);
      for (int size : new int[] {3000, 3000, 1600, 1200}) {
        for (int i = 0; i < 10; i++) sender.peer().send(Rig.randomBytes(size));
        sender.peer().send("short");
        for (int i = 0; i < 10; i++) {
          assertThat(net.receive(receiver)).isEqualTo(Rig.randomBytes(size));
        }
        assertThat(net.receive(receiver)).asString().isEqualTo("short");
      }
      assertThat(log.failures).isEmpty();
    }
  }
}
