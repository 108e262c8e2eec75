package dev.spindle.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The folder of results. Each workload has its tables in NAME.md, and its scores in NAME.tsv after
 * a line that says how it was run. The summary is made from whichever of those are there.
 */
record Archive(Path folder, String setting) {
  /** Says where and how a run is made, for the top of its tables. */
  static String setting(List<String> arguments) throws IOException {
    String processor =
        Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
            .filter(line -> line.startsWith("model name"))
            .map(line -> line.substring(line.indexOf(':') + 1).strip())
            .findFirst()
            .orElse(System.getProperty("os.arch"));
    return "%s, %s cores, %s GiB; Linux %s; JDK %s; `make bench%s`"
        .formatted(
            processor,
            Runtime.getRuntime().availableProcessors(),
            Math.round(Proc.bytes(Path.of("/proc/meminfo"), "MemTotal") / (double) (1 << 30)),
            System.getProperty("os.version"),
            Runtime.version(),
            arguments.isEmpty() ? "" : " ONLY='" + String.join(" ", arguments) + "'");
  }

  void save(String name, String tables, List<Score> scores) throws IOException {
    Files.createDirectories(folder);
    Files.writeString(folder.resolve(name + ".md"), setting + "\n" + tables);
    if (!scores.isEmpty()) saveScores(name, scores);
  }

  void saveScores(String name, List<Score> scores) throws IOException {
    List<String> lines = new ArrayList<>(List.of(setting));
    scores.forEach(score -> lines.add(score.line()));
    Files.write(folder.resolve(name + ".tsv"), lines);
  }

  /** Writes summary.md and summary.svg from the files of these names, and returns the former. */
  String summarize(List<String> names) throws IOException {
    List<Score> scores = new ArrayList<>();
    Map<String, List<String>> namesBySetting = new LinkedHashMap<>();
    List<String> absent = new ArrayList<>();
    for (String name : names) {
      Path file = folder.resolve(name + ".tsv");
      if (!Files.exists(file)) {
        absent.add(name);
        continue;
      }
      List<String> lines = Files.readAllLines(file);
      namesBySetting.computeIfAbsent(lines.getFirst(), key -> new ArrayList<>()).add(name);
      lines.stream().skip(1).map(Score::parse).forEach(scores::add);
    }
    if (scores.isEmpty()) return "\nThere are no results to summarize in " + folder + ".\n";
    StringBuilder text = new StringBuilder("\n## Summary\n\n");
    namesBySetting.forEach((how, which) ->
        text.append("- " + how)
            .append(namesBySetting.size() > 1 ? ": " + String.join(", ", which) : "")
            .append('\n'));
    if (!absent.isEmpty()) text.append("- Not run: " + String.join(", ", absent) + "\n");
    long met = scores.stream().filter(Score::isMet).count();
    text.append("\n" + met + " of " + scores.size() + " targets are met. " + Report.LEGEND + "\n");
    text.append(table(scores)).append("\n![Each ratio beside its target](summary.svg)\n");
    String first = namesBySetting.keySet().iterator().next().replace("`", "");
    String caption = first + (namesBySetting.size() > 1 ? ", and other runs" : "");
    Files.writeString(folder.resolve("summary.svg"), RatioChart.of(scores, caption));
    Files.writeString(folder.resolve("summary.md"), text.substring(1));
    return text.toString();
  }

  private static Table table(List<Score> scores) {
    Table table =
        new Table(List.of("Work", "Spindle", "Comparison", "Ratio", "Quartiles", "Target"));
    String previous = "";
    for (Score score : scores) {
      boolean ratio = !score.peer().isEmpty();
      table.add(
          List.of(
              score.work().equals(previous) ? "" : score.work(),
              Report.number(score.figure()) + " " + score.metric().label,
              score.comparison(),
              ratio ? Report.number(score.value().median()) : "",
              ratio ? score.value().quartiles() : "",
              score.verdict()));
      previous = score.work();
    }
    return table;
  }
}
