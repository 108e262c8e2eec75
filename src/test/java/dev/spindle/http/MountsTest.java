package dev.spindle.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class MountsTest {
  private static final String TABLE =
      """
      /dev/vda / ext4 rw 0 0
      server:/export /srv/shared nfs4 rw 0 0
      tmpfs /srv/shared/cache tmpfs rw 0 0
      bucket /var/my\\040site/media fuse.s3fs rw 0 0
      /dev/vdb /data xfs rw 0 0
      bucket /data fuse rw 0 0
      """;

  @Test
  void aFolderIsLocalOnlyIfItsMountAndThoseBelowItAre() {
    assertThat(
            new String[] {"/home/", "/srv/shared2/", "/srv/shared/cache/a/", "/var/my site/css/"})
        .allMatch(folder -> Mounts.isLocal(folder, TABLE));
    assertThat(
            new String[] {
              "/", "/srv/", "/srv/shared/", "/srv/shared/a/", "/var/my site/", "/data/"
            })
        .noneMatch(folder -> Mounts.isLocal(folder, TABLE));
  }

  @Test
  void theKernelsOwnTableIsRead() throws Exception {
    assertThat(Mounts.isLocal(Path.of("/dev/shm"))).isTrue();
    assertThat(Mounts.isLocal(Path.of("/proc"))).isFalse();
  }
}
