package dev.spindle.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** One run of {@link Compare}: its clock, its progress and its failures. */
final class Comparison {
  static final Path FOLDER = Path.of("target/compare");

  /** Some work on servers and clients that end with it. */
  interface Step {
    void run(Scope scope) throws IOException, InterruptedException;
  }

  /** No step starts after this, and the last ones are cut to end by it. */
  private static final Duration LIMIT = Duration.ofSeconds(500);

  private final long startNanos = System.nanoTime();
  private final List<String> failures = new ArrayList<>();
  private final boolean quick;
  private final List<String> chosenModels;

  Comparison(boolean quick, List<String> chosenModels) {
    this.quick = quick;
    this.chosenModels = chosenModels;
  }

  <T> T pick(T full, T ifQuick) {
    return quick ? ifQuick : full;
  }

  /** Those of the models that the user asked for. */
  List<String> among(List<String> models) {
    return models.stream().filter(m -> chosenModels.isEmpty() || chosenModels.contains(m)).toList();
  }

  Duration timeLeft() {
    return LIMIT.minusNanos(System.nanoTime() - startNanos);
  }

  List<String> failures() {
    return failures;
  }

  /** Runs a step. Its failure is kept for the end, and costs no other step its results. */
  void attempt(String name, Step step) throws InterruptedException {
    progress(name);
    try (Scope scope = new Scope()) {
      if (timeLeft().isNegative()) throw new IOException("the run was out of time");
      step.run(scope);
    } catch (IOException e) {
      failures.add(name + ": " + e.getMessage());
      progress("  failed: " + e.getMessage());
    }
  }

  void progress(String news) {
    Duration time = Duration.ofNanos(System.nanoTime() - startNanos);
    System.err.printf("[%d:%02d] %s%n", time.toMinutes(), time.toSecondsPart(), news);
  }

  static Table table(String... header) {
    return new Table(List.of(header));
  }

  static List<String> row(Object... cells) {
    return Arrays.stream(cells).map(Comparison::text).toList();
  }

  /** Like {@link String#format}, with each value written as in a table. */
  static String fill(String template, Object... values) {
    return template.formatted(row(values).toArray());
  }

  private static String text(Object cell) {
    if (!(cell instanceof Number number)) return cell.toString();
    double value = number.doubleValue();
    if (!Double.isFinite(value)) return "-";
    double size = Math.abs(value);
    int decimals =
        size >= 100 || value == Math.rint(value) ? 0 : size >= 10 ? 1 : size >= 1 ? 2 : 3;
    return String.format(Locale.ROOT, "%,." + decimals + "f", value);
  }
}
