package dev.spindle.bench;

import java.util.List;
import java.util.stream.Stream;

/**
 * One table of the report. Workloads may share a name, and then run together.
 *
 * @param metric the one by which each of Spindle's servers is compared with each peer
 */
record Workload(
    String name,
    String title,
    Trial trial,
    Metric metric,
    List<Server> servers,
    List<Target> targets) {
  Workload(String name, String title, Trial trial, Metric metric, Server... servers) {
    this(name, title, trial, metric, List.of(servers), List.of());
  }

  /** Adds a target for the first server against a peer, by the workload's own metric. */
  Workload target(Server peer, double ratio) {
    return target(peer, metric, ratio);
  }

  Workload target(Server peer, Metric by, double ratio) {
    return target(new Target(servers.getFirst(), List.of(peer), by, ratio));
  }

  /** Adds the target that a server be no worse than the best of the peers. */
  Workload level(Server ours, Metric by, Server... peers) {
    return target(new Target(ours, List.of(peers), by, 1));
  }

  List<Score> scores(Results results) {
    return targets.stream().map(t -> Score.of(name + ": " + title, t, results)).toList();
  }

  Workload target(Target target) {
    List<Target> more = Stream.concat(targets.stream(), Stream.of(target)).toList();
    return new Workload(name, title, trial, metric, servers, more);
  }
}
