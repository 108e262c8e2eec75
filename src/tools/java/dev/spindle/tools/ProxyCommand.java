package dev.spindle.tools;

import dev.spindle.net.Net;
import dev.spindle.net.Relay;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "proxy", description = "Relay each client to another server.")
final class ProxyCommand implements Callable<Integer> {
  @Mixin StreamServer server = new StreamServer();

  @Option(
      names = "--to",
      required = true,
      paramLabel = "ADDRESS",
      description = "HOST:PORT, [IPV6]:PORT, unix:PATH or unix:@NAME.")
  Address to = Address.loopback(0);

  @Override
  public Integer call() throws IOException {
    // A socket that systemd passes takes the place of --listen.
    if (System.getenv("LISTEN_FDS") == null && reaches(to, server.hosting.listen)) {
      throw new IllegalArgumentException(
          "--to "
              + to
              + " leads to --listen "
              + server.hosting.listen
              + ", so it would relay to itself");
    }
    return server.run(client -> Relay.between(client, Net.connect(client.loop(), to)));
  }

  private static boolean reaches(Address to, Address listen) throws IOException {
    if (to.equals(listen)) return true;
    if (to.port() != listen.port() || listen.port() <= 0) return false;
    InetAddress own;
    InetAddress target;
    try {
      own = listen.resolve().getFirst().toInet().getAddress();
      target = to.resolve().getFirst().toInet().getAddress();
    } catch (UnknownHostException _) {
      return false; // Listening or connecting says so, and the name may be known by then.
    }
    if (!own.isAnyLocalAddress()) return own.equals(target);
    boolean heard = own instanceof Inet6Address || target instanceof Inet4Address;
    return heard
        && (target.isLoopbackAddress() || NetworkInterface.getByInetAddress(target) != null);
  }
}
