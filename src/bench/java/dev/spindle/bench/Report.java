package dev.spindle.bench;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Writes results as Markdown. */
final class Report {
  static final String LEGEND = "Figures are medians; a ratio's spread is over its paired rounds.";

  private Report() {}

  static String catalogue(List<Workload> workloads) {
    Table table = new Table(List.of("Name", "Work", "Servers"));
    for (Workload w : workloads) {
      table.add(
          List.of(
              w.name(), w.title(), w.servers().stream().map(Server::name).collect(joining(", "))));
    }
    table.add(List.of("jmh[:REGEX]", "Microbenchmarks", ""));
    table.add(List.of("summary", "Nothing: the summary is rebuilt from the results so far", ""));
    return table.toString();
  }

  static String of(Workload workload, Results results) {
    String heading = "\n### " + workload.name() + ": " + workload.title() + "\n";
    return heading + figures(results) + comparisons(workload, results) + remarks(results);
  }

  static String remarks(Results results) {
    StringBuilder text = new StringBuilder();
    results.notes().forEach(note -> text.append("\n" + note + "\n"));
    results
        .failures()
        .forEach((s, why) -> text.append("\n**" + s.name() + " FAILED** while " + why + "\n"));
    return text.toString();
  }

  static String number(double value) {
    if (Double.isNaN(value)) return "";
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
      table.add(row(name, metrics.stream().map(m -> number(results.median(server, m)))));
    }
    return table;
  }

  private static Table comparisons(Workload workload, Results results) {
    Table table = new Table(List.of("Comparison", "By", "Median", "Quartiles", "Range", "Target"));
    List<Score> scores = new ArrayList<>(workload.scores(results));
    for (Metric metric : compared(workload.metric())) {
      for (Server ours : results.servers()) {
        for (Server peer : results.servers()) {
          if (!ours.isSpindle() || peer.isSpindle()) continue;
          if (peer.isOtherBuild() && !peer.isOtherBuildOf(ours)) continue;
          String pair = ours.name() + " / " + peer.name();
          Spread ratio = Spread.of(results.ratios(ours, peer, metric));
          if (ratio.isKnown()) compare(table, pair, metric, ratio, take(scores, pair, metric));
        }
      }
    }
    for (Score s : scores) {
      if (s.value().isKnown()) compare(table, s.comparison(), s.metric(), s.value(), s.verdict());
    }
    return table;
  }

  private static List<Metric> compared(Metric metric) {
    return switch (metric) {
      // A server that is not fully busy was held back by its load, which only the second shows.
      case RATE -> List.of(Metric.RATE, Metric.PER_CPU);
      case P99 -> List.of(Metric.P50, Metric.P90, Metric.P99, Metric.P999);
      default -> List.of(metric);
    };
  }

  /** Removes the score of a comparison, if it has one, and returns its verdict. */
  private static String take(List<Score> scores, String pair, Metric metric) {
    for (int i = 0; i < scores.size(); i++) {
      Score s = scores.get(i);
      if (s.comparison().equals(pair) && s.metric() == metric && s.value().isKnown()) {
        return scores.remove(i).verdict();
      }
    }
    return "";
  }

  private static void compare(Table table, String pair, Metric by, Spread value, String verdict) {
    table.add(
        List.of(pair, by.label, number(value.median()), value.quartiles(), value.range(), verdict));
  }

  private static List<String> row(String first, Stream<String> rest) {
    return Stream.concat(Stream.of(first), rest).toList();
  }
}
