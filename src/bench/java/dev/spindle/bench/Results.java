package dev.spindle.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Gives a workload's servers their turns and keeps their samples. One that fails drops out. */
final class Results {
  /** One server's part in a round. */
  interface Turn {
    void take(Server server) throws IOException, InterruptedException;
  }

  private record Key(Server server, Metric metric) {}

  private static final double PRECISION = 0.02;

  private final String workload;
  private final List<Server> servers;
  private final Map<Key, List<Double>> samples = new HashMap<>();
  private final Map<Server, String> failures = new LinkedHashMap<>();
  private final List<String> notes = new ArrayList<>();

  Results(String workload, List<Server> servers) {
    this.workload = workload;
    this.servers = servers;
  }

  /** Runs rounds, each in a new order, so that drift in the machine's speed favours no server. */
  void rounds(String phase, int count, Turn turn) throws InterruptedException {
    roundsWhile(() -> true, phase, count, turn);
  }

  void roundsWhile(BooleanSupplier needed, String phase, int most, Turn turn)
      throws InterruptedException {
    System.err.print(workload + ": " + phase + " ");
    List<Server> order = new ArrayList<>(servers);
    for (int round = 0; round < most && needed.getAsBoolean(); round++) {
      Collections.shuffle(order);
      for (Server server : order) {
        try {
          if (!failures.containsKey(server)) turn.take(server);
        } catch (IOException e) {
          failures.put(server, phase + ": " + e.getMessage());
        }
      }
      System.err.print('.');
    }
    System.err.println();
  }

  void add(Server server, Metric metric, double sample) {
    samples.computeIfAbsent(new Key(server, metric), key -> new ArrayList<>()).add(sample);
  }

  void note(String note) {
    notes.add(note);
  }

  List<Double> samples(Server server, Metric metric) {
    if (failures.containsKey(server)) return List.of();
    return samples.getOrDefault(new Key(server, metric), List.of());
  }

  /** Divides each sample by the peer's from the same round. */
  List<Double> ratios(Server server, Server peer, Metric metric) {
    List<Double> ours = samples(server, metric);
    List<Double> theirs = samples(peer, metric);
    return IntStream.range(0, Math.min(ours.size(), theirs.size()))
        .mapToObj(round -> ours.get(round) / theirs.get(round))
        .toList();
  }

  /**
   * Whether the first server's median ratio to each other is known to within {@link #PRECISION}.
   * This looks at the spread alone, so that stopping on it favours no verdict.
   */
  boolean isSteady(Metric metric) {
    for (Server peer : servers) {
      List<Double> ratios = ratios(servers.getFirst(), peer, metric);
      Spread spread = Spread.of(ratios);
      // About the standard error of a median.
      double error = (spread.upper() - spread.lower()) / Math.sqrt(ratios.size());
      if (error > PRECISION * spread.median()) return false;
    }
    return true;
  }

  /** NaN if the server has no samples. */
  double median(Server server, Metric metric) {
    return Spread.of(samples(server, metric)).median();
  }

  /** The one with the best median. Those with no samples rank last, as NaN does. */
  Server best(List<Server> peers, Metric metric) {
    int sign = metric.moreIsBetter ? -1 : 1;
    return Collections.min(peers, Comparator.comparingDouble(s -> sign * median(s, metric)));
  }

  List<Server> servers() {
    return servers;
  }

  Map<Server, String> failures() {
    return failures;
  }

  List<String> notes() {
    return notes;
  }
}
