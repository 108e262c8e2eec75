package dev.spindle.tools;

import dev.spindle.tools.kv.Session;
import dev.spindle.tools.kv.Store;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "kv",
    description = "Keep keys in memory for Redis clients: PING, GET, SET, DEL and INCR.")
final class KvCommand implements Callable<Integer> {
  @Mixin StreamServer server = new StreamServer();

  @Override
  public Integer call() throws IOException {
    server.hosting.requireOneProcess("keys");
    Store store = new Store(Runtime.getRuntime().maxMemory() / 2);
    return server.run(client -> {
      store.sweepOn(client.loop());
      client.handle(new Session(store));
    });
  }
}
