package dev.spindle.tools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.loop.Loop;
import dev.spindle.net.Handler;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Recorder;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Loads the store from the tools jar, to run it on a loop whose clock stands still. */
class KvSweepTest {
  private static final int KEYS = 50_000;
  private static final int LARGE = 7 << 20;

  @Test
  void aFloodOfExpiredKeysIsFreedWithoutPausing() throws Exception {
    URL[] jar = {Path.of(Child.TOOLS_JAR).toUri().toURL()};
    try (var tools = new URLClassLoader(jar, getClass().getClassLoader());
        Loop loop = Loop.open(() -> 0)) {
      Class<?> type = tools.loadClass("dev.spindle.tools.kv.Store");
      Object store = type.getConstructor(long.class).newInstance(8L << 20);
      var session = tools.loadClass("dev.spindle.tools.kv.Session").getConstructor(type);
      Net.Pair pair = Net.pair(loop, Options.DEFAULT);
      Recorder replies = new Recorder();
      pair.server().handle((Handler) session.newInstance(store));
      pair.client().handle(replies);
      for (int i = 0; i < KEYS; i++) pair.client().write("SET k" + i + " v PX 1\r\n");
      Await.stepUntil(loop, "all are set", () -> replies.bytes.size() == 5 * KEYS);
      long setAt = System.nanoTime();
      Await.until("all have expired", () -> System.nanoTime() - setAt > 3_000_000);

      type.getMethod("sweepOn", Loop.class).invoke(store, loop);
      for (int i = 0; i < 50; i++) loop.step();
      pair.client().write("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$" + LARGE + "\r\n");
      pair.client().write("x".repeat(LARGE) + "\r\n");
      Await.stepUntil(loop, "it is answered", () -> replies.bytes.size() > 5 * KEYS);
      assertThat(replies.text().substring(5 * KEYS)).isEqualTo("+OK\r\n");
    }
  }
}
