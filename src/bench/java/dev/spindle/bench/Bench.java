package dev.spindle.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line. Tables go to standard output as Markdown, and progress to standard error. */
@Command(
    name = "bench",
    description = {
      "Compares Spindle with its peers, and writes tables, a summary and a chart to target/bench.",
      "With --quick, --peers or --against they go to target/bench/scratch.",
      "Exits with 1 if a server or a benchmark fails."
    })
public final class Bench implements Callable<Integer> {
  private static final String SUMMARY = "summary";

  /** Each of these names every workload whose name begins with it. */
  private static final List<String> FAMILIES = List.of(Matrix.NAME, "latency");

  @Parameters(
      paramLabel = "NAME",
      description =
          "A workload, latency, matrix, matrix-PART, jmh, jmh:REGEX or summary. Default: all but the matrix.")
  private List<String> names = new ArrayList<>();

  @Option(names = "--list", description = "List the workloads and their servers.")
  private boolean list;

  @Option(
      names = "--quick",
      description = "Warm briefly and run few slices: a check, not a measure.")
  private boolean quick;

  @Option(
      names = "--peers",
      split = ",",
      paramLabel = "PEER",
      description = "Run only these beside Spindle.")
  private List<String> peers = new ArrayList<>();

  @Option(
      names = "--against",
      paramLabel = "JAR",
      description = "Run another build of the tools jar as a peer. --peers against runs no other.")
  private @Nullable Path against;

  @Option(
      names = "--hold",
      paramLabel = "SECONDS",
      description =
          "Keep one server under load for a profiler: the first of --peers, or else Spindle.")
  private @Nullable Integer holdSeconds;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private final List<String> arguments;
  private final Map<Workload, Results> measured = new LinkedHashMap<>();

  private Bench(List<String> arguments) {
    this.arguments = arguments;
  }

  public static void main(String[] args) {
    execute(new Bench(List.of(args)), args);
  }

  /** Runs a command and exits, with one line for a failure that needs no stack trace. */
  static void execute(Callable<Integer> program, String[] args) {
    System.exit(
        new CommandLine(program)
            .setExecutionExceptionHandler((e, command, parsed) -> {
              if (!(e instanceof IOException || e instanceof IllegalArgumentException)) throw e;
              System.err.println(command.getCommandName() + ": " + e.getMessage());
              return 1;
            })
            .execute(args));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Files.createDirectories(Fixtures.LOGS);
    List<Workload> workloads = chosenWorkloads();
    if (list) {
      System.out.print(Report.catalogue(workloads));
      return 0;
    }
    if (against != null && !Files.isRegularFile(against)) {
      throw new IllegalArgumentException("--against needs a tools jar, and there is no " + against);
    }
    if (!workloads.isEmpty()) Fixtures.create();
    if (holdSeconds != null) {
      hold(workloads, Duration.ofSeconds(holdSeconds));
      return 0;
    }
    // Only a proper run may replace a proper result.
    boolean scratch = quick || !peers.isEmpty() || against != null;
    Archive archive =
        new Archive(
            Path.of(scratch ? "target/bench/scratch" : "target/bench"), Archive.setting(arguments));
    System.out.println(archive.setting() + "\n" + Report.LEGEND);
    if (quick) System.out.println("**This is a quick run: the servers are not warm.**");
    long start = System.nanoTime();
    measure(workloads, archive);
    boolean passed = measured.values().stream().allMatch(results -> results.failures().isEmpty());
    for (String name : names.isEmpty() ? List.of("jmh") : names) {
      if (Jmh.isNamedBy(name)) passed &= Jmh.run(name, quick, archive);
    }
    List<String> scored = new ArrayList<>();
    Workloads.ALL.stream().map(Workload::name).distinct().forEach(scored::add);
    scored.addAll(Jmh.scoredNames());
    String summary = archive.summarize(scored);
    if (names.isEmpty() || names.contains(SUMMARY)) System.out.print(summary);
    long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
    System.err.println("bench: took " + seconds + " s; the results are in " + archive.folder());
    return passed ? 0 : 1;
  }

  private static boolean isNamedBy(String name, Workload workload) {
    return workload.name().equals(name)
        || (FAMILIES.contains(name) && workload.name().startsWith(name));
  }

  private List<Workload> chosenWorkloads() {
    List<Workload> known = new ArrayList<>(Workloads.ALL);
    if (list || names.stream().anyMatch(n -> n.startsWith(Matrix.NAME))) {
      known.addAll(Matrix.cells());
    }
    for (String name : names) {
      if (Jmh.isNamedBy(name) || name.equals(SUMMARY)) continue;
      if (known.stream().noneMatch(w -> isNamedBy(name, w))) {
        throw new IllegalArgumentException("no workload is called " + name + "; see --list");
      }
    }
    List<Workload> chosen =
        known.stream()
            .filter(w -> names.isEmpty() || names.stream().anyMatch(n -> isNamedBy(n, w)))
            .toList();
    for (String peer : peers) {
      if (against != null && peer.equals(Server.AGAINST)) continue;
      if (chosen.stream()
          .flatMap(w -> w.servers().stream())
          .noneMatch(s -> s.name().equals(peer))) {
        throw new IllegalArgumentException("no chosen workload runs " + peer + "; see --list");
      }
    }
    return chosen;
  }

  private List<Server> chosenServers(Workload workload) {
    List<Server> servers = new ArrayList<>();
    for (Server server : workload.servers()) {
      if (server.isSpindle() || peers.isEmpty() || peers.contains(server.name())) {
        servers.add(server);
      }
      if (server.isSpindle() && against != null) servers.add(server.fromOtherBuild(against));
    }
    return servers;
  }

  /** Servers stay up until a workload comes that has no use for any of them. */
  private void measure(List<Workload> workloads, Archive archive)
      throws IOException, InterruptedException {
    List<Workload> unreported = new ArrayList<>();
    try (Pool pool = new Pool()) {
      for (Workload workload : workloads) {
        Results results = new Results(workload.name(), chosenServers(workload));
        if (!pool.holdsAny(results.servers())) conclude(pool, unreported, archive);
        Pace pace = quick ? Pace.QUICK : Matrix.has(workload) ? Pace.MATRIX : Pace.FULL;
        workload.trial().run(results, pace, pool);
        measured.put(workload, results);
        unreported.add(workload);
        save(workload.name(), archive); // In case the run is cut short.
      }
      conclude(pool, unreported, archive);
    }
    Map<Workload, Results> cells = select(Matrix::has);
    if (cells.isEmpty()) return;
    String matrix = MatrixReport.of(cells);
    System.out.print(matrix);
    if (names.contains(Matrix.NAME)) archive.save(Matrix.NAME, matrix, List.of());
  }

  private void conclude(Pool pool, List<Workload> unreported, Archive archive)
      throws IOException, InterruptedException {
    pool.drain();
    for (Workload workload : unreported) save(workload.name(), archive);
    select(w -> unreported.contains(w) && !Matrix.has(w))
        .forEach((workload, results) -> System.out.print(Report.of(workload, results)));
    unreported.clear();
  }

  private void save(String name, Archive archive) throws IOException {
    StringBuilder tables = new StringBuilder();
    List<Score> scores = new ArrayList<>();
    select(w -> w.name().equals(name))
        .forEach((workload, results) -> {
          tables.append(Report.of(workload, results));
          scores.addAll(workload.scores(results));
        });
    archive.save(name, tables.toString(), scores);
  }

  private Map<Workload, Results> select(Predicate<Workload> test) {
    Map<Workload, Results> some = new LinkedHashMap<>(measured);
    some.keySet().removeIf(test.negate());
    return some;
  }

  private void hold(List<Workload> workloads, Duration duration)
      throws IOException, InterruptedException {
    if (names.size() != 1
        || workloads.isEmpty()
        || !(workloads.getFirst().trial() instanceof Throughput trial)) {
      throw new IllegalArgumentException("--hold needs the name of one workload that has a rate");
    }
    Server server =
        workloads.getFirst().servers().stream()
            .filter(s -> peers.isEmpty() || peers.getFirst().equals(s.name()))
            .findFirst()
            .orElseThrow(
                () -> new IllegalArgumentException("--hold cannot run " + peers.getFirst()));
    trial.hold(server, duration);
  }
}
