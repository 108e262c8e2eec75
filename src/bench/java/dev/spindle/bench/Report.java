package dev.spindle.bench;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes results as Markdown. */
final class Report {
  private Report() {}

  static String preamble(boolean quick) {
    return "JDK %s, Linux %s. Figures are medians; a ratio's spread is over its paired rounds.%s\n"
        .formatted(
            Runtime.version(),
            System.getProperty("os.version"),
            quick ? " **This is a quick run: the servers are not warm.**" : "");
  }

  static String catalogue(List<Workload> workloads) {
    Table table = new Table(List.of("Name", "Work", "Servers"));
    for (Workload w : workloads) {
      table.add(
          List.of(
              w.name(), w.title(), w.servers().stream().map(Server::name).collect(joining(", "))));
    }
    table.add(List.of("jmh[:REGEX]", "Microbenchmarks", ""));
    return table.toString();
  }

  static String of(Workload workload, Results results) {
    StringBuilder text =
        new StringBuilder("\n### " + workload.name() + ": " + workload.title() + "\n");
    text.append(figures(results)).append(comparisons(workload, results));
    results.notes().forEach(note -> text.append("\n" + note + "\n"));
    results
        .failures()
        .forEach((s, why) -> text.append("\n**" + s.name() + " FAILED** while " + why + "\n"));
    return text.toString();
  }

  static String number(double value) {
    double size = Math.abs(value);
    return String.format(
        Locale.ROOT, size >= 100 ? "%,.0f" : size > 0 && size < 2 ? "%.3f" : "%.1f", value);
  }

  private static Table figures(Results results) {
    List<Metric> metrics =
        Arrays.stream(Metric.values())
            .filter(m -> results.servers().stream().anyMatch(s -> !results.samples(s, m).isEmpty()))
            .toList();
    Table table = new Table(row("Server", metrics.stream().map(m -> m.label)));
    for (Server server : results.servers()) {
      String name = server.name() + (results.failures().containsKey(server) ? " **FAILED**" : "");
      Stream<List<Double>> samples = metrics.stream().map(m -> results.samples(server, m));
      table.add(row(name, samples.map(s -> s.isEmpty() ? "" : number(quantile(s, 0.5)))));
    }
    return table;
  }

  private static Table comparisons(Workload workload, Results results) {
    Table table = new Table(List.of("Comparison", "By", "Median", "Quartiles", "Range", "Target"));
    List<Target> targets = new ArrayList<>(workload.targets());
    // A server that is not fully busy was held back by its load, and only the second ratio shows
    // it.
    boolean byRate = workload.metric() == Metric.RATE;
    for (Metric metric :
        byRate ? List.of(Metric.RATE, Metric.PER_CPU) : List.of(workload.metric())) {
      for (Server ours : results.servers()) {
        for (Server peer : results.servers()) {
          if (!ours.isSpindle() || peer.isSpindle()) continue;
          compare(table, results, ours, peer, metric, take(targets, ours, peer, metric));
        }
      }
    }
    for (Target t : targets) compare(table, results, t.server(), t.peer(), t.metric(), t);
    return table;
  }

  private static @Nullable Target take(
      List<Target> targets, Server ours, Server peer, Metric metric) {
    for (int i = 0; i < targets.size(); i++) {
      Target t = targets.get(i);
      if (t.server().equals(ours) && peer.equals(t.peer()) && t.metric() == metric) {
        return targets.remove(i);
      }
    }
    return null;
  }

  private static void compare(
      Table table,
      Results results,
      Server ours,
      @Nullable Server peer,
      Metric metric,
      @Nullable Target target) {
    List<Double> values =
        peer == null ? results.samples(ours, metric) : results.ratios(ours, peer, metric);
    if (values.isEmpty()) return;
    double median = quantile(values, 0.5);
    table.add(
        List.of(
            ours.name() + (peer == null ? "" : " / " + peer.name()),
            metric.label,
            number(median),
            spread(values, 0.25),
            spread(values, 0),
            target == null ? "" : verdict(target, median)));
  }

  private static String verdict(Target target, double measured) {
    return (target.metric().moreIsBetter ? "at least " : "at most ")
        + number(target.bound())
        + (target.isMetBy(measured) ? ": met" : ": **missed**");
  }

  private static String spread(List<Double> values, double tail) {
    if (values.size() == 1) return "";
    return number(quantile(values, tail)) + " to " + number(quantile(values, 1 - tail));
  }

  private static double quantile(List<Double> values, double fraction) {
    List<Double> sorted = new ArrayList<>(values);
    Collections.sort(sorted);
    double rank = fraction * (sorted.size() - 1);
    return (sorted.get((int) Math.floor(rank)) + sorted.get((int) Math.ceil(rank))) / 2;
  }

  private static List<String> row(String first, Stream<String> rest) {
    return Stream.concat(Stream.of(first), rest).toList();
  }
}
