package dev.spindle.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line of {@code make compare}. Progress goes to standard error. */
@Command(
    name = "compare",
    description = {
      "Compares the I/O models, and writes tables and charts to target/compare.",
      "A model that gives out is a result. Exits with 1 if a reply is wrong, a server cannot"
          + " start, c100k loses a connection or time runs out."
    })
public final class Compare implements Callable<Integer> {
  private enum Experiment {
    SCALING,
    SHORT,
    UPSTREAM,
    C100K;

    String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Kernel memory is weighed before others churn it, and short clients get the time left. */
  private static final List<Experiment> ORDER =
      List.of(Experiment.C100K, Experiment.SCALING, Experiment.UPSTREAM, Experiment.SHORT);

  @Parameters(
      paramLabel = "EXPERIMENT",
      split = ",",
      description = "scaling, short, upstream or c100k. Default: all four.")
  private List<String> names = new ArrayList<>();

  @Option(names = "--quick", description = "Run briefly at a small scale: a check, not a measure.")
  private boolean quick;

  @Option(
      names = "--models",
      split = ",",
      paramLabel = "MODEL",
      description = "Run only these. The gateway with callbacks counts as epoll.")
  private List<String> models = new ArrayList<>();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] args) {
    Bench.execute(new Compare(), args);
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    checkKnown("experiment", names, Stream.of(Experiment.values()).map(Experiment::word).toList());
    checkKnown("model", models, Models.NAMES);
    Files.createDirectories(Fixtures.LOGS);
    Files.createDirectories(Comparison.FOLDER);
    Path results = Comparison.FOLDER.resolve("results.md");
    Comparison run = new Comparison(quick, models);
    Map<Experiment, String> sections = new EnumMap<>(Experiment.class);
    for (Experiment experiment : ORDER) {
      if (!names.isEmpty() && !names.contains(experiment.word())) continue;
      sections.put(
          experiment,
          switch (experiment) {
            case SCALING -> new Scaling(run).measure();
            case SHORT -> new ShortClients(run).measure();
            case UPSTREAM -> new SlowCalls(run).measure();
            case C100K -> new C100k(run).measure();
          });
      Files.writeString(results, preamble() + String.join("", sections.values()) + failures(run));
    }
    System.out.print(Files.readString(results));
    run.progress("wrote " + results);
    return run.failures().isEmpty() ? 0 : 1;
  }

  private static void checkKnown(String kind, List<String> given, List<String> known) {
    for (String name : given) {
      if (!known.contains(name)) {
        throw new IllegalArgumentException(
            "no " + kind + " is called " + name + "; choose from " + String.join(", ", known));
      }
    }
  }

  private String preamble() {
    return Comparison.fill(
        """
        # The I/O models compared

        %sLinux %s, JDK %s. Servers have one core and clients another, over loopback.
        Each request is 64 bytes and unlike any other, and every reply is checked.
        """,
        quick ? "**A quick run: a check, not a measure.** " : "",
        System.getProperty("os.version"),
        Runtime.version());
  }

  private static String failures(Comparison run) {
    if (run.failures().isEmpty()) return "";
    return "\n## Failures\n\n- " + String.join("\n- ", run.failures()) + "\n";
  }
}
