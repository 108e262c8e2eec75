package dev.spindle.bench;

import java.util.List;
import java.util.stream.Stream;

/**
 * How a run did against one target: a row of the summary, and a line of a workload's file.
 *
 * @param peer empty if the bound is on the server's own figure
 * @param value the ratios to the peer, or else the server's own samples
 */
record Score(
    String work,
    String server,
    String peer,
    Metric metric,
    double bound,
    double figure,
    Spread value) {
  static Score of(String work, Target target, Results results) {
    Server ours = target.server();
    Metric metric = target.metric();
    String peer = "";
    List<Double> values = results.samples(ours, metric);
    if (!target.peers().isEmpty()) {
      Server best = results.best(target.peers(), metric);
      peer = best.name();
      // A peer that failed or was left out might have been the best.
      boolean all = target.peers().stream().noneMatch(p -> results.samples(p, metric).isEmpty());
      values = all ? results.ratios(ours, best, metric) : List.of();
    }
    double figure = results.median(ours, metric);
    return new Score(work, ours.name(), peer, metric, target.bound(), figure, Spread.of(values));
  }

  static Score parse(String line) {
    String[] words = line.split("\t", -1);
    double[] n = Stream.of(words).skip(4).mapToDouble(Double::parseDouble).toArray();
    Spread value = new Spread(n[2], n[3], n[4], n[5], n[6]);
    return new Score(words[0], words[1], words[2], Metric.valueOf(words[3]), n[0], n[1], value);
  }

  String line() {
    Stream<Object> fields =
        Stream.of(
            work,
            server,
            peer,
            metric,
            bound,
            figure,
            value.least(),
            value.lower(),
            value.median(),
            value.upper(),
            value.most());
    return String.join("\t", fields.map(String::valueOf).toList());
  }

  String comparison() {
    return peer.isEmpty() ? server : server + " / " + peer;
  }

  boolean isMet() {
    // A server's own figure is a count, which the JVM's background work blurs by a fraction.
    double measured = peer.isEmpty() ? Math.rint(value.median()) : value.median();
    return metric.moreIsBetter ? measured >= bound : measured <= bound;
  }

  String verdict() {
    String outcome = !value.isKnown() ? "**not measured**" : isMet() ? "met" : "**missed**";
    return (metric.moreIsBetter ? "at least " : "at most ") + Report.number(bound) + ": " + outcome;
  }
}
