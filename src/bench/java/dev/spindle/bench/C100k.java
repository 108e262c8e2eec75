package dev.spindle.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** 100,000 connections open at once on worker processes, and the memory that each takes. */
final class C100k {
  private static final int MILLION = 1_000_000;
  private static final double MIB = 1 << 20;
  private static final Duration JOINING = Duration.ofSeconds(5);

  /** A cache that grows by less than this for each connection has other causes. */
  private static final int NOISE_BYTES = 16;

  /** The kernel frees a closed socket only after a grace period. */
  private static final Duration FREEING = Duration.ofSeconds(2);

  private final Comparison run;
  private final int total;
  private final int workerCount;
  private final int crowdCount;
  private final StringBuilder text = new StringBuilder("\n## C100k\n");

  C100k(Comparison run) {
    this.run = run;
    this.total = run.pick(100_000, 4000);
    this.workerCount = run.pick(10, 2);
    this.crowdCount = run.pick(10, 2);
  }

  String measure() throws InterruptedException {
    run.attempt(
        "c100k: epoll on " + workerCount + " workers",
        scope -> {
          Scope.Running master = scope.start(Models.server("epoll", "--processes " + workerCount));
          List<ProcessHandle> workers =
              ProcessHandle.of(master.process().pid()).stream()
                  .flatMap(ProcessHandle::children)
                  .toList();
          try {
            fill(scope, master, workers);
          } finally {
            // They may be stopped, and so unable to notice that their master has gone.
            master.process().close();
            workers.forEach(ProcessHandle::destroyForcibly);
          }
        });
    return text.toString();
  }

  private void fill(Scope scope, Scope.Running master, List<ProcessHandle> workers)
      throws IOException, InterruptedException {
    List<Crowd> crowds = new ArrayList<>();
    for (int i = 1; i <= crowdCount; i++) crowds.add(Crowd.of(scope, master, i));
    Thread.sleep(FREEING.toMillis());
    List<Long> ownDescriptors = new ArrayList<>();
    for (ProcessHandle worker : workers) ownDescriptors.add(Proc.descriptors(worker.pid()));
    long emptyBytes = residentBytes(workers);
    KernelMemory empty = KernelMemory.read();

    long opened = 0;
    for (Crowd crowd : crowds) {
      opened += crowd.hold(total / crowdCount, JOINING).held();
      run.progress(Comparison.fill("  %s open", opened));
    }
    LongSummaryStatistics held = new LongSummaryStatistics();
    for (int i = 0; i < workers.size(); i++) {
      held.accept(Proc.descriptors(workers.get(i).pid()) - ownDescriptors.get(i));
    }
    // No client reconnects, so one that echoes now was open when the last one joined.
    long echoed = 0;
    for (Crowd crowd : crowds) echoed += crowd.repeat(total, Duration.ofMillis(1)).held();
    run.progress(Comparison.fill("  %s echoed again", echoed));
    long fullBytes = residentBytes(workers);
    KernelMemory both = KernelMemory.read().since(empty);
    proof(opened, held, echoed, both.sockets());
    if (echoed != total) throw new IOException((total - echoed) + " connections were lost");

    // Stopped workers cannot close their sockets, so only the clients' ends are freed.
    String pids = workers.stream().map(w -> " " + w.pid()).collect(Collectors.joining());
    Child.run("kill", List.of("sh", "-c", "kill -STOP" + pids));
    crowds.forEach(crowd -> crowd.process().close());
    Thread.sleep(FREEING.toMillis());
    long kernelBytes = memory(fullBytes - emptyBytes, both, KernelMemory.read().since(empty));
    million(emptyBytes / (double) workers.size(), fullBytes - emptyBytes + kernelBytes);
  }

  private void proof(long opened, LongSummaryStatistics held, long echoed, long sockets) {
    text.append(
        Comparison.fill(
            """

            `model epoll --processes %s` and %s client processes, each on its own loopback addresses.
            Each connection echoes when it opens, and again once all are open. None reconnects.
            """,
            workerCount, crowdCount));
    Table table = Comparison.table("Count", "Value");
    table.add(Comparison.row("Opened and echoed", opened));
    table.add(Comparison.row("Descriptors that the workers gained", held.getSum()));
    table.add(Comparison.row("Fewest on one worker", held.getMin()));
    table.add(Comparison.row("Most on one worker", held.getMax()));
    table.add(Comparison.row("TCP sockets that the kernel gained, both ends", sockets));
    table.add(Comparison.row("Echoed again with all open", echoed));
    table.add(Comparison.row("Lost", total - echoed));
    text.append(table);
  }

  /** Reports what grew, and returns the kernel's bytes for the server's end. */
  private long memory(long workerBytes, KernelMemory both, KernelMemory left) throws IOException {
    Table caches = Comparison.table("Slab cache", "Bytes a connection, both ends", "Server's end");
    long bothBytes = 0;
    long serverBytes = 0;
    for (var cache : new TreeMap<>(both.cacheBytes()).entrySet()) {
      if (cache.getValue() / total < NOISE_BYTES) continue;
      long stayed = Math.max(0, left.cacheBytes().getOrDefault(cache.getKey(), 0L));
      caches.add(Comparison.row(cache.getKey(), cache.getValue() / total, stayed / total));
      bothBytes += cache.getValue();
      serverBytes += stayed;
    }
    text.append(
        """

        The kernel's figures are the whole machine's growth, and the workers' include compiled code
        and garbage. Connections are idle, so data in flight would be extra.
        """);
    if (both.cacheBytes().isEmpty()) {
      bothBytes = both.slabBytes();
      serverBytes = bothBytes / 2;
      text.append("Only root may read /proc/slabinfo, so each end is given half of the slab.\n");
    } else {
      text.append(
          """
          The server's end is the objects still live once the workers are stopped and the clients have
          gone. All slab pages include slack, and the /proc entries made by counting descriptors.
          """);
    }
    Map<String, Double> parts = new LinkedHashMap<>();
    parts.put("Workers, resident", workerBytes / (double) total);
    parts.put("Kernel, server's end", serverBytes / (double) total);
    parts.put("Kernel, client's end", (bothBytes - serverBytes) / (double) total);
    String chart = Chart.bars("c100k-memory", "Memory for each idle connection", "bytes", parts);
    parts.put("All slab pages, both ends", both.slabBytes() / (double) total);
    parts.put("TCP buffers in sockstat, both ends", both.bufferBytes() / (double) total);
    Table table = Comparison.table("Memory", "Growth in MiB", "Bytes a connection");
    parts.forEach(
        (name, each) -> table.add(Comparison.row(name, each * total / MIB, Math.rint(each))));
    text.append(table).append(caches).append(chart);
    return serverBytes;
  }

  private void million(double emptyWorkerBytes, long serverBytes)
      throws IOException, InterruptedException {
    double each = serverBytes / (double) total;
    long workers = (long) MILLION * workerCount / total;
    text.append(
        Comparison.fill(
            """

            ### A million

            At %s bytes each in the workers and the server's kernel, a million idle connections need
            %s MiB. Each worker adds %s MiB when empty, some of it shared: %s MiB in all with %s workers as
            full as these, or %s MiB with one that may hold a million descriptors.
            """,
            each,
            each * MILLION / MIB,
            emptyWorkerBytes / MIB,
            (each * MILLION + workers * emptyWorkerBytes) / MIB,
            workers,
            (each * MILLION + emptyWorkerBytes) / MIB));
    List<String> ports = Words.of(sysctl("net.ipv4.ip_local_port_range"));
    double portCount = Integer.parseInt(ports.get(1)) - Integer.parseInt(ports.get(0)) + 1;
    String descriptors = Child.run("ulimit", List.of("sh", "-c", "ulimit -Hn")).get(0);
    Table table = Comparison.table("Limit", "Here", "A million needs");
    table.add(List.of("`ulimit -Hn`", descriptors, "more than the fullest worker holds"));
    limit(table, "fs.nr_open", "at least `ulimit -Hn`");
    limit(table, "fs.file-max", "over 1,000,000");
    limit(table, "fs.epoll.max_user_watches", "over 1,000,000");
    limit(table, "net.ipv4.tcp_mem", "a page or more for each connection with data queued");
    limit(table, "net.core.somaxconn", "room for the largest burst of new connections");
    limit(
        table,
        "net.ipv4.ip_local_port_range",
        Comparison.fill(
            "%s client addresses or more, for one server address and port",
            Math.ceil(MILLION / portCount)));
    text.append(table);
  }

  private static void limit(Table table, String name, String need) throws IOException {
    table.add(List.of("`" + name + "`", sysctl(name), need));
  }

  private static String sysctl(String name) throws IOException {
    // These files give their value to the first read only, which a line reader makes large enough.
    return Files.readAllLines(Path.of("/proc/sys", name.replace('.', '/')))
        .get(0)
        .replace('\t', ' ');
  }

  private static long residentBytes(List<ProcessHandle> workers) throws IOException {
    long bytes = 0;
    for (ProcessHandle worker : workers) bytes += Proc.residentBytes(worker.pid());
    return bytes;
  }
}
