package dev.spindle.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The whole machine's kernel memory at one moment.
 *
 * @param bufferBytes what sockstat charges to TCP for queued data
 * @param cacheBytes live objects by slab cache, less those of /proc; empty unless the user is root
 */
record KernelMemory(long slabBytes, long bufferBytes, long sockets, Map<String, Long> cacheBytes) {
  /** Whoever lists descriptors in /proc leaves an object in each of these for every one. */
  private static final List<String> PROC_CACHES =
      List.of("proc_inode_cache", "dentry", "lsm_inode_cache");

  static KernelMemory read() throws IOException, InterruptedException {
    List<String> tcp = Words.of(Proc.field(Path.of("/proc/net/sockstat"), "TCP"));
    long pageBytes = Long.parseLong(Child.run("getconf", Words.of("getconf PAGESIZE")).get(0));
    Map<String, Long> caches = new HashMap<>();
    Path slabinfo = Path.of("/proc/slabinfo");
    if (Files.isReadable(slabinfo)) {
      List<List<String>> rows =
          Files.readAllLines(slabinfo).stream().skip(2).map(Words::of).toList();
      long procEntries =
          rows.stream()
              .filter(row -> row.get(0).equals(PROC_CACHES.get(0)))
              .mapToLong(row -> Long.parseLong(row.get(1)))
              .sum();
      for (List<String> row : rows) {
        long objects =
            Long.parseLong(row.get(1)) - (PROC_CACHES.contains(row.get(0)) ? procEntries : 0);
        caches.put(row.get(0), objects * Long.parseLong(row.get(3)));
      }
    }
    return new KernelMemory(
        Proc.bytes(Path.of("/proc/meminfo"), "Slab"),
        pageBytes * Long.parseLong(tcp.get(tcp.indexOf("mem") + 1)),
        Long.parseLong(tcp.get(tcp.indexOf("alloc") + 1)),
        caches);
  }

  KernelMemory since(KernelMemory before) {
    Map<String, Long> caches = new HashMap<>(cacheBytes);
    caches.replaceAll((name, bytes) -> bytes - before.cacheBytes.getOrDefault(name, 0L));
    return new KernelMemory(
        slabBytes - before.slabBytes,
        bufferBytes - before.bufferBytes,
        sockets - before.sockets,
        caches);
  }
}
