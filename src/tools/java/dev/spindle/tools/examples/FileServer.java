package dev.spindle.tools.examples;

import dev.spindle.codec.Decoder;
import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.sys.Address;
import dev.spindle.sys.OpenFile;
import java.nio.file.Files;
import java.nio.file.Path;

/** Answers the line "size" with the size of a file, and any other line with its contents. */
public class FileServer {
  public static void main(String[] args) throws Exception {
    Path file = Path.of(args[1]);
    try (Loop loop = Loop.open()) {
      var listener =
          Net.listen(
              loop,
              Address.parse(args[0]),
              c -> c.handle(Decoder.lines(1024).handler((peer, line) -> answer(peer, line, file))));
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }

  private static void answer(Connection peer, String line, Path file) {
    if (line.equals("size")) {
      peer.offload(() -> Files.size(file), size -> peer.write(size + "\n"));
    } else {
      peer.offload(() -> OpenFile.open(file), peer::sendFile);
    }
  }
}
