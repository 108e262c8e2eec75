package dev.spindle.tools;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Child;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileServerTest {
  @Test
  void offloadedRepliesAndFilesReachAHalfClosedClientInOrder(@TempDir Path folder)
      throws Exception {
    Path file = Files.writeString(folder.resolve("file"), "contents\n");
    try (Child server = Child.java("dev.spindle.tools.examples.FileServer", "0", file.toString());
        Child socat = Child.program("socat", "-t", "30", "-", "TCP:" + server.address())) {
      assertThat(socat.input("get\r\nsize\nget\nsize".getBytes(UTF_8)).succeed())
          .isEqualTo("contents\n9\ncontents\n9\n");
    }
  }
}
