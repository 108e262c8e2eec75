package dev.spindle.tools;

import dev.spindle.codec.Decoder;
import dev.spindle.net.Broadcast;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "chat", description = "Send each line that a client writes to every client.")
final class ChatCommand implements Callable<Integer> {
  private static final int MAX_LINE_BYTES = 64 * 1024;

  @Mixin StreamServer server = new StreamServer();

  @Override
  public Integer call() throws IOException {
    server.hosting.requireOneProcess("room");
    Broadcast room = new Broadcast();
    return server.run(client -> {
      room.subscribe(client);
      client.handle(Decoder.lines(MAX_LINE_BYTES).handler((c, line) -> room.publish(line + "\n")));
    });
  }
}
