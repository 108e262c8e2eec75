package dev.spindle.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.sys.OpenFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The same behaviour under a root with no link in its name, where files open on the loop. */
class HttpCachedFilesTest extends HttpFilesTest {
  @Override
  Path nameOf(Path site) throws IOException {
    return site.toRealPath();
  }

  @Test
  void onlyARegularFileWithNoLinkInItsPathOpensAtOnce() throws Exception {
    Path site = folder.resolve("site").toRealPath();
    try (OpenFile file = OpenFile.openIfCached(site + "/digits.txt")) {
      assertThat(file.size()).isEqualTo(10);
    }
    Files.createSymbolicLink(site.resolve("here"), site);
    for (String name : new String[] {"/here/digits.txt", "/missing", "/"}) {
      assertThat(OpenFile.openIfCached(site + name)).as(name).isNull();
    }
  }
}
