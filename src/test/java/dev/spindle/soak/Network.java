package dev.spindle.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Two network namespaces joined by a link that can lose packets: the caller's, which must be new,
 * and one for the servers. The kernel removes both with their last process. One thread uses it.
 */
final class Network {
  static final String SERVERS = "10.77.0.2";

  private static final String SET_UP =
      """
      ip link set lo up
      ip link add name near type veth peer name far netns $0
      ip address add 10.77.0.1/24 dev near
      ip link set near up
      nsenter -t $0 -n sh -ec 'ip link set lo up; ip address add %s/24 dev far; ip link set far up
        echo 4096 16384 131072 > /proc/sys/net/ipv4/tcp_wmem'
      """;

  // Dropped on arrival, because the kernel tells a sender of a drop on the way out. Not by netem,
  // which many kernels leave out.
  private static final String RULES =
      """
      add table ip soak; add counter ip soak lost
      add chain ip soak arriving { type filter hook prerouting priority -500; }
      flush chain ip soak arriving
      add rule ip soak arriving iifname != lo numgen random mod 100 offset 1 <= %d counter name lost drop
      """;

  private final Process holder;

  Network() throws Exception {
    if (NetworkInterface.getByIndex(1) != null) throw new IOException("this network is in use");
    // The shell lives for as long as its input is open, and holds the namespace.
    holder = new ProcessBuilder("unshare", "-n", "sh", "-c", "echo; read x").start();
    if (holder.getInputStream().read() < 0) throw new IOException("cannot make a namespace");
    run(List.of("sh", "-ec", SET_UP.formatted(SERVERS), String.valueOf(holder.pid())));
    lose(0, 0);
  }

  /** Returns a command that runs another among the servers, under the same process id. */
  List<String> amongServers(List<String> command) {
    List<String> all = new ArrayList<>(List.of("nsenter", "-t", "" + holder.pid(), "-n"));
    all.addAll(command);
    return all;
  }

  /** Sets how many packets in a hundred are lost each way. All of them is a partition. */
  void lose(int toServers, int toClients) throws Exception {
    run(amongServers(rules(toServers)));
    run(rules(toClients));
  }

  private static List<String> rules(int percent) {
    return List.of("nft", RULES.formatted(percent));
  }

  long packetsLost() throws Exception {
    List<String> list = List.of("nft", "list counter ip soak lost");
    return Pattern.compile("packets (\\d+)")
        .matcher(run(list) + run(amongServers(list)))
        .results()
        .mapToLong(match -> Long.parseLong(match.group(1)))
        .sum();
  }

  static String run(List<String> command) throws Exception {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String said = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) throw new IOException(command + " failed: " + said);
    return said;
  }
}
