package dev.spindle.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A process pinned to a core, with its standard error in a log. It cannot outlive the harness. */
final class Child implements AutoCloseable {
  /** The server under test has one core, and everything else has the other. */
  enum Core {
    SERVER,
    LOAD
  }

  /** Something that a process will bring about. */
  interface Condition {
    boolean holds() throws IOException;
  }

  /** Longer than the load generator's, whose own complaint says more. */
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final String name;
  private final Path log;
  private final Process process;
  private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();

  Child(String name, Core core, List<String> command) throws IOException {
    this.name = name;
    this.log = Fixtures.LOGS.resolve(name + ".log");
    // Both wrappers exec, so the pid is the command's. The kernel sends the signal when the
    // starting thread ends, even if the harness is killed.
    List<String> wrapped = new ArrayList<>(List.of("setpriv", "--pdeathsig", "KILL"));
    wrapped.addAll(List.of("taskset", "-c", String.valueOf(number(core))));
    wrapped.addAll(command);
    this.process = new ProcessBuilder(wrapped).redirectError(log.toFile()).start();
    Thread reader = new Thread(this::readOutput, name);
    reader.setDaemon(true);
    reader.start();
  }

  /** Runs a command to its end, and returns its output. */
  static List<String> run(String name, List<String> command)
      throws IOException, InterruptedException {
    try (Child child = new Child(name, Core.LOAD, command)) {
      List<String> output = new ArrayList<>();
      for (var line = child.next(); line.isPresent(); line = child.next()) output.add(line.get());
      if (child.process.waitFor() != 0) throw child.failure("failed");
      return output;
    }
  }

  long pid() {
    return process.pid();
  }

  void writeLine(String line) throws IOException {
    if (!process.isAlive()) throw failure("ended");
    process.getOutputStream().write((line + "\n").getBytes(ISO_8859_1));
    process.getOutputStream().flush();
  }

  String readLine() throws IOException, InterruptedException {
    Optional<String> line = next();
    if (line.isEmpty()) throw failure("ended");
    return line.get();
  }

  void await(Condition condition) throws IOException, InterruptedException {
    long start = System.nanoTime();
    while (!condition.holds()) {
      if (process.waitFor(10, TimeUnit.MILLISECONDS) && !condition.holds()) throw failure("ended");
      if (System.nanoTime() - start > PATIENCE.toNanos()) throw failure("never became ready");
    }
  }

  String errors() throws IOException {
    return Files.readString(log, ISO_8859_1);
  }

  void signal(String signal) throws IOException, InterruptedException {
    if (!process.isAlive()) throw failure("ended");
    run("kill", List.of("sh", "-c", "kill -" + signal + " " + pid()));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private Optional<String> next() throws IOException, InterruptedException {
    Optional<String> line = lines.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    if (line == null) throw failure("fell silent");
    return line;
  }

  private IOException failure(String what) throws IOException {
    String reason =
        errors().lines().filter(l -> !l.matches("(WARNING|SLF4J).*")).findFirst().orElse("");
    return new IOException(
        name + " " + what + (reason.isEmpty() ? "" : ": " + reason) + " (" + log + ")");
  }

  private void readOutput() {
    try (Stream<String> output = process.inputReader(ISO_8859_1).lines()) {
      output.map(Optional::of).forEach(lines::add);
    } catch (UncheckedIOException _) {
      // Killing the process closes the pipe, which is one more way for its output to end.
    }
    lines.add(Optional.empty());
  }

  private static int number(Core core) throws IOException {
    String mask = Proc.status(ProcessHandle.current().pid(), "Cpus_allowed");
    BigInteger allowed = new BigInteger(mask.replace(",", ""), 16);
    if (allowed.bitCount() < 2) throw new IOException("the benchmarks need two cores");
    return core == Core.LOAD ? allowed.getLowestSetBit() : allowed.bitLength() - 1;
  }
}
