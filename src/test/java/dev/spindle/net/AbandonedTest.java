package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.sys.Address;
import dev.spindle.sys.OpenFile;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Work that its owner gives up on while the loop still holds it. */
class AbandonedTest {
  @Test
  void anAbortWhileConnectingIsNoCleanEndToTheServer() throws Exception {
    try (Loop loop = Loop.open()) {
      Recorder server = new Recorder();
      Listener listener = Net.listen(loop, Address.loopback(0), c -> c.handle(server));
      Connection client = Net.connect(loop, listener.address());
      client.write("lost");
      client.abort();
      Await.stepUntil(loop, "the server hears", () -> server.events.size() > 1);
      assertThat(server.events).containsExactly("open", "close");
      assertThat(server.closed.get()).isNotNull();
    }
  }

  @Test
  void aFileThatIsClosedWhileQueuedFailsOnlyItsConnection(@TempDir Path folder) throws Exception {
    Recorder sender = new Recorder();
    Recorder bystander = new Recorder();
    try (Loop loop = Loop.open()) {
      Net.Pair pair = Net.pair(loop, Options.DEFAULT);
      pair.client().handle(sender);
      pair.server().handle(bystander);
      try (OpenFile file = OpenFile.open(Files.writeString(folder.resolve("file"), "text"))) {
        pair.client().sendFile(file);
      }
    }
    assertThat(sender.closed.getNow(null).reason()).isEqualTo(CloseReason.FILE_FAILED);
    assertThat(bystander.closed).isDone();
  }
}
