package dev.spindle.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line. Tables go to standard output as Markdown, and progress to standard error. */
@Command(
    name = "bench",
    description = "Compares Spindle with its peers. Exits with 1 if a server or a benchmark fails.")
public final class Bench implements Callable<Integer> {
  @Parameters(
      paramLabel = "NAME",
      description = "A workload, jmh or jmh:REGEX. Default: everything.")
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

  public static void main(String[] args) {
    execute(new Bench(), args);
  }

  /** Runs a command and exits, with one line for a failure that needs no stack trace. */
  static void execute(Callable<Integer> program, String[] args) {
    System.exit(
        new CommandLine(program)
            .setExecutionExceptionHandler(
                (e, command, parsed) -> {
                  if (!(e instanceof IOException || e instanceof IllegalArgumentException)) throw e;
                  System.err.println(command.getCommandName() + ": " + e.getMessage());
                  return 1;
                })
            .execute(args));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    List<Workload> workloads = chosenWorkloads();
    if (list) {
      System.out.print(Report.catalogue(workloads));
      return 0;
    }
    if (!workloads.isEmpty()) Fixtures.create();
    if (holdSeconds != null) {
      hold(workloads, Duration.ofSeconds(holdSeconds));
      return 0;
    }
    System.out.print(Report.preamble(quick));
    boolean passed = true;
    for (Workload workload : workloads) passed &= measure(workload);
    for (String name : names.isEmpty() ? List.of("jmh") : names) {
      if (Jmh.isNamedBy(name)) passed &= Jmh.run(name, quick);
    }
    return passed ? 0 : 1;
  }

  private List<Workload> chosenWorkloads() {
    for (String name : names) {
      if (!Jmh.isNamedBy(name) && Workloads.ALL.stream().noneMatch(w -> w.name().equals(name))) {
        throw new IllegalArgumentException("no workload is called " + name + "; see --list");
      }
    }
    List<Workload> chosen =
        Workloads.ALL.stream().filter(w -> names.isEmpty() || names.contains(w.name())).toList();
    for (String peer : peers) {
      if (chosen.stream()
          .flatMap(w -> w.servers().stream())
          .noneMatch(s -> s.name().equals(peer))) {
        throw new IllegalArgumentException("no chosen workload runs " + peer + "; see --list");
      }
    }
    return chosen;
  }

  private boolean measure(Workload workload) throws IOException, InterruptedException {
    List<Server> servers =
        workload.servers().stream()
            .filter(s -> s.isSpindle() || peers.isEmpty() || peers.contains(s.name()))
            .toList();
    Results results = new Results(workload.name(), servers);
    workload.trial().run(results, quick ? Pace.QUICK : Pace.FULL);
    System.out.print(Report.of(workload, results));
    return results.failures().isEmpty();
  }

  private void hold(List<Workload> workloads, Duration duration)
      throws IOException, InterruptedException {
    if (names.size() != 1
        || workloads.isEmpty()
        || !(workloads.get(0).trial() instanceof Throughput trial)) {
      throw new IllegalArgumentException("--hold needs the name of one workload that has a rate");
    }
    Server server =
        workloads.get(0).servers().stream()
            .filter(s -> peers.isEmpty() || peers.get(0).equals(s.name()))
            .findFirst()
            .orElseThrow(() -> new IllegalArgumentException("--hold cannot run " + peers.get(0)));
    trial.hold(server, duration);
  }
}
