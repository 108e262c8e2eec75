package dev.spindle.bench;

import static dev.spindle.bench.Metric.RATE;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;

/** Writes the cells of the matrix as one Markdown table, and then the gaps, the worst first. */
final class MatrixReport {
  /** A smaller gap than this is within the noise of short slices. */
  private static final double LEVEL = 0.97;

  private record Gap(String cell, Server server, Server peer, Spread ratio) {}

  private final List<Gap> toPeers = new ArrayList<>();
  private final List<Gap> toFloor = new ArrayList<>();
  private final List<Gap> toOtherBuild = new ArrayList<>();

  private MatrixReport() {}

  static String of(Map<Workload, Results> cells) {
    MatrixReport report = new MatrixReport();
    List<String> header = new ArrayList<>(List.of("Size x connections", "Best peer, ops/s"));
    header.addAll(Matrix.INTERFACES);
    Table table = new Table(header);
    StringBuilder remarks = new StringBuilder();
    cells.forEach((cell, results) -> {
      table.add(report.row(cell.title(), results));
      String text = Report.remarks(results);
      if (!text.isEmpty()) remarks.append("\n" + cell.title() + ": " + text.stripLeading());
    });
    return "\n### Matrix\n\nEach entry is Spindle's rate as a ratio to the best peer / to the C floor, which has no TLS.\n"
        + table
        + remarks
        + ranked("Gaps to the best peer, the widest first", worst(report.toPeers))
        + ranked("Gaps to the C floor", worst(report.toFloor))
        + ranked("Against the other build", report.toOtherBuild);
  }

  private List<String> row(String cell, Results results) {
    List<Server> peers = pick(results, s -> !s.isSpindle() && !s.isOtherBuild() && !isFloor(s));
    List<Server> best = peers.isEmpty() ? peers : List.of(results.best(peers, RATE));
    List<String> row = new ArrayList<>(List.of(cell, ""));
    best.forEach(s -> row.set(1, s.name() + " " + Report.number(results.median(s, RATE))));
    for (String style : Matrix.INTERFACES) {
      String entry = "";
      for (Server ours : pick(results, s -> s.name().startsWith("spindle-" + style))) {
        entry =
            compare(toPeers, cell, results, ours, best)
                + " / "
                + compare(toFloor, cell, results, ours, pick(results, MatrixReport::isFloor));
        compare(toOtherBuild, cell, results, ours, pick(results, s -> s.isOtherBuildOf(ours)));
      }
      row.add(entry);
    }
    return row;
  }

  private static String compare(
      List<Gap> gaps, String cell, Results results, Server ours, List<Server> peerIfAny) {
    if (peerIfAny.isEmpty()) return "-";
    Spread ratio = Spread.of(results.ratios(ours, peerIfAny.getFirst(), RATE));
    if (!ratio.isKnown()) return "**FAILED**";
    gaps.add(new Gap(cell, ours, peerIfAny.getFirst(), ratio));
    return String.format(Locale.ROOT, "%.2f", ratio.median());
  }

  private static List<Gap> worst(List<Gap> gaps) {
    return gaps.stream()
        .filter(gap -> gap.ratio().median() < LEVEL)
        .sorted(Comparator.comparingDouble(gap -> gap.ratio().median()))
        .toList();
  }

  private static String ranked(String title, List<Gap> gaps) {
    if (gaps.isEmpty()) return "";
    Table table = new Table(List.of("Cell", "Comparison", "Median", "Quartiles"));
    for (Gap gap : gaps) {
      table.add(
          List.of(
              gap.cell(),
              gap.server().name() + " / " + gap.peer().name(),
              Report.number(gap.ratio().median()),
              gap.ratio().quartiles()));
    }
    return "\n" + title + ":\n" + table;
  }

  private static List<Server> pick(Results results, Predicate<Server> test) {
    return results.servers().stream().filter(test).toList();
  }

  private static boolean isFloor(Server server) {
    return server.name().startsWith("floor");
  }
}
