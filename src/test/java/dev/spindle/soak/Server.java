package dev.spindle.soak;

import dev.spindle.Probes;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * A process of {@link Site} that lives through the whole soak, and the watch on what it holds. The
 * soak's main thread uses it, and it ends with the soak's process namespace.
 */
final class Server {
  private static final int HEAP_MB = 64;

  /** Growth allowed after the warm-up. The JIT and malloc do not give all of theirs back. */
  private static final long HEAP_SLACK = 1 << 20;

  private static final long NATIVE_SLACK = 12 << 20;

  /** Each of two loops keeps a pipe for its relays, once it has had one. */
  private static final int LAZY_PIPE_ENDS = 4;

  private record Sample(int descriptors, long heapBytes, long nativeBytes) {}

  final Process process;
  private final String name;
  private final Tally tally;
  private final BlockingQueue<Long> answers = new LinkedBlockingQueue<>();
  private final List<Sample> samples = new ArrayList<>();
  private final List<String> atStart;

  Server(String name, Network network, Path folder, Tally tally) throws Exception {
    this.name = name;
    this.tally = tally;
    // The heap is resident from the start, so whatever else becomes resident is native. The
    // optimizing compiler's scratch memory would hide a leak of tens of megabytes.
    List<String> command =
        Soak.java(
            "-Xms" + HEAP_MB + "m",
            "-Xmx" + HEAP_MB + "m",
            "-XX:+AlwaysPreTouch",
            "-XX:MarkSweepDeadRatio=0",
            "-Djavax.net.ssl.sessionCacheSize=16",
            "-Djava.util.logging.SimpleFormatter.format=%5$s%6$s%n",
            Site.class.getName(),
            name,
            folder.toString());
    process = new ProcessBuilder(network.amongServers(command)).redirectErrorStream(true).start();
    Soak.THREADS.execute(() -> process.inputReader().lines().forEach(this::heard));
    answer();
    atStart = descriptors();
  }

  private void heard(String line) {
    if (line.startsWith("= ")) answers.add(Long.valueOf(line.substring(2)));
    else if (line.startsWith("! ") || line.contains("\tat ")) tally.fail(name + ": " + line);
    else if (!line.isEmpty()) tally.count(name + " said: " + line.replaceAll("\\d+", "N"));
  }

  private long answer() throws InterruptedException {
    Long answer = answers.poll(Soak.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    if (answer == null) throw new AssertionError(name + " does not answer");
    return answer;
  }

  /** Lists what is open, but for the files that a JVM opens at will. */
  private List<String> descriptors() throws IOException {
    List<String> open = new ArrayList<>();
    for (File link : new File("/proc/" + process.pid() + "/fd").listFiles()) {
      try {
        String target = Files.readSymbolicLink(link.toPath()).toString();
        if (!target.startsWith("/") || target.endsWith(Soak.DATA_FILE)) open.add(target);
      } catch (NoSuchFileException _) {
        // It has just been closed.
      }
    }
    return open;
  }

  private static long socketsAndFiles(List<String> open) {
    return open.stream().filter(target -> target.matches("(socket:|/).*")).count();
  }

  /** Waits until it holds as many sockets and files as before its first client, and measures it. */
  String sample() throws Exception {
    if (!Soak.eventually(() -> socketsAndFiles(descriptors()) == socketsAndFiles(atStart))) {
      throw new AssertionError(name + " began with " + atStart + " and holds " + descriptors());
    }
    process.getOutputStream().write('\n');
    process.getOutputStream().flush();
    long heap = answer();
    long outside = Probes.residentBytes(process.pid()) - ((long) HEAP_MB << 20);
    samples.add(new Sample(descriptors().size(), heap, outside));
    return describe(samples.getLast());
  }

  private String describe(Sample sample) {
    return "%s: %d descriptors, heap %,d KiB, native %,d KiB"
        .formatted(name, sample.descriptors, sample.heapBytes >> 10, sample.nativeBytes >> 10);
  }

  /** Compares the end with the end of the warm-up, which is the first quarter of the rounds. */
  void checkGrowth() {
    Sample warm = samples.get((samples.size() - 1) / 4);
    Sample last = samples.getLast();
    System.out.println("warm  " + describe(warm) + "\nlast  " + describe(last));
    if (last.descriptors > warm.descriptors + LAZY_PIPE_ENDS) {
      tally.fail(name + ": its descriptors grew");
    }
    if (last.heapBytes > warm.heapBytes + HEAP_SLACK) tally.fail(name + ": the live heap grew");
    if (last.nativeBytes > warm.nativeBytes + NATIVE_SLACK) {
      tally.fail(name + ": native memory grew");
    }
  }
}
