package dev.spindle.process;

import dev.spindle.codec.Decoder;
import dev.spindle.loop.Loop;
import dev.spindle.net.BoundSocket;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Answers each line with its process id and the client's address. It takes a number of processes
 * and a file, whose words say how it behaves each time that it starts.
 */
public final class ScriptedServer {
  private ScriptedServer() {}

  public static void main(String[] args) throws IOException {
    String script = Files.readString(Path.of(args[1]));
    Host host = Host.on(Address.loopback(0)).processes(Integer.parseInt(args[0]));
    if (script.contains("impatient")) host.startTimeout(Duration.ofMillis(1));
    if (script.contains("graceless")) host.grace(Duration.ZERO);
    if (script.contains("datagram")) host.socket(Sockets.DATAGRAM, Options.DEFAULT);
    host.onReady(address -> System.out.println("listening on " + address))
        .run((loops, socket) -> start(script, loops, socket));
  }

  private static Host.Running start(String script, List<Loop> loops, BoundSocket socket)
      throws IOException {
    if (script.contains("broken")) throw new IOException("the script is broken");
    if (script.contains("hang")) {
      System.out.println("hanging");
      new CompletableFuture<>().join();
    }
    if (script.contains("datagram")) {
      System.out.println("sharing " + socket.address());
      return grace -> CompletableFuture.completedFuture(null);
    }
    long pid = ProcessHandle.current().pid();
    Options options = Options.DEFAULT.proxyProtocol(script.contains("proxied"));
    var listener =
        Net.listen(
            loops,
            socket,
            options,
            c ->
                c.handle(
                    Decoder.lines(99)
                        .handler(
                            (peer, line) -> peer.write(pid + " " + peer.remoteAddress() + "\n"))));
    return listener::shutdown;
  }
}
