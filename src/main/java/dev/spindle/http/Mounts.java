package dev.spindle.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/**
 * Tells whether a folder lies wholly on file systems whose open waits for nobody. NFS and FUSE ask
 * a server even for a path that the kernel has in memory. Any thread.
 */
final class Mounts {
  private static final Set<String> LOCAL =
      Set.of(
          "btrfs",
          "erofs",
          "ext2",
          "ext3",
          "ext4",
          "f2fs",
          "overlay",
          "squashfs",
          "tmpfs",
          "xfs",
          "zfs");

  private Mounts() {}

  static boolean isLocal(Path folder) throws IOException {
    String table = new String(Files.readAllBytes(Path.of("/proc/self/mounts")), UTF_8);
    return isLocal(folder.toRealPath().toUri().getPath(), table);
  }

  /** Takes a real path that ends with a slash, and a table as in fstab(5). */
  static boolean isLocal(String folder, String table) {
    int deepest = 0;
    boolean local = false;
    for (String line : table.split("\n", -1)) {
      String[] fields = line.split(" ", -1);
      if (fields.length < 3) continue;
      String point = fields[1].equals("/") ? "/" : fields[1].translateEscapes() + "/";
      if (folder.startsWith(point) && point.length() >= deepest) {
        deepest = point.length();
        local = LOCAL.contains(fields[2]);
      } else if (point.startsWith(folder) && !LOCAL.contains(fields[2])) {
        return false;
      }
    }
    return local;
  }
}
