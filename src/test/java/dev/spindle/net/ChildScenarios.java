package dev.spindle.net;

import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Memory;
import dev.spindle.sys.OpenFile;
import dev.spindle.sys.Sockets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * What the children of {@link HostileHostTest} and {@link CostTest} run. Each prints its result.
 */
public final class ChildScenarios {
  private ChildScenarios() {}

  public static void main(String[] args) throws Exception {
    try (Loop loop = Loop.open()) {
      switch (args[0]) {
        case "timers" -> timers(loop);
        case "families" -> families(loop);
        case "names" -> names(loop);
        case "slow-names" -> slowNames(loop);
        case "file" -> file(loop, Path.of(args[1]));
        case "crowd" -> crowd(loop);
        case "starved" -> starved(loop);
        case "idle" -> idle(loop);
        default -> throw new IllegalArgumentException(args[0]);
      }
    }
  }

  private static void timers(Loop loop) {
    for (Duration delay : List.of(Duration.ofMillis(50), Duration.ofNanos(500_000))) {
      long start = System.nanoTime();
      long turns = loop.turns();
      loop.after(delay, loop::stop);
      loop.run();
      if (System.nanoTime() - start < delay.toNanos()) System.out.println("early");
      // An interruption comes each millisecond at most.
      System.out.println(loop.turns() - turns <= delay.toMillis() + 2 ? "slept" : "spun");
    }
  }

  private static String fetch(Loop loop, Address address, Options options) throws Exception {
    Recorder reply = new Recorder();
    Connection connection = Net.connect(loop, address, options);
    connection.handle(reply);
    connection.end();
    Await.stepUntil(loop, "it closes", reply.closed::isDone);
    return reply.closed.get() == null ? reply.text() : reply.closed.get().getMessage();
  }

  private static void tellPeer(Connection connection) {
    connection.write(connection.remoteAddress().host());
    connection.close();
  }

  private static void families(Loop loop) throws Exception {
    int port = Net.listen(loop, Address.parse("[::]:0"), ChildScenarios::tellPeer).address().port();
    for (String host : List.of("127.0.0.1", "::1", "fe80::1%lo")) {
      System.out.println(fetch(loop, Address.of(host, port), Options.DEFAULT));
    }
  }

  /** The hosts file gives "several" 127.0.0.2, which refuses, .3, which is silent, and .4. */
  private static void names(Loop loop) throws Exception {
    int port =
        Net.listen(
                loop,
                Address.parse("127.0.0.4:0"),
                c -> {
                  c.write(c.localAddress().host());
                  c.close();
                })
            .address()
            .port();
    Sockets.bind(
        Sockets.socket(Address.Family.IPV4, Sockets.STREAM), Address.of("127.0.0.2", port));
    int silent = Sockets.socket(Address.Family.IPV4, Sockets.STREAM);
    Sockets.bind(silent, Address.of("127.0.0.3", port));
    Sockets.listen(silent, 0);
    Sockets.connect(
        Sockets.socket(Address.Family.IPV4, Sockets.STREAM), Sockets.localAddress(silent));
    long[] skipped = {0};
    try (Loop hasty = Loop.open(() -> skipped[0])) {
      Recorder reply = new Recorder();
      Connection connection = Net.connect(hasty, Address.of("several", port));
      connection.handle(reply);
      // The clock stands still until the attempt on the silent address shows in the kernel's table.
      String attempt = String.format("0300007F:%04X 02", port);
      Await.stepUntil(
          hasty, "it tries", () -> Files.readString(Path.of("/proc/net/tcp")).contains(attempt));
      skipped[0] = Duration.ofSeconds(6).toNanos();
      Await.stepUntil(
          hasty,
          "it is answered",
          () -> {
            loop.step();
            return reply.hasEnded();
          });
      System.out.println(reply.text() + " " + connection.remoteAddress().host());
    }
    System.out.println(fetch(loop, Address.of("refusing", port), Options.DEFAULT));
    System.out.println(fetch(loop, Address.of("unknown", port), Options.DEFAULT));
  }

  /** The hosts file is a FIFO that nobody writes, so every look-up blocks. */
  private static void slowNames(Loop loop) throws Exception {
    for (int i = 0; i < 200; i++) {
      Net.connect(loop, Address.of("host" + i, 1)).handle(new Recorder());
    }
    loop.offload(
        () -> "quick",
        (result, failure) -> {
          System.out.println(result);
          loop.stop();
        });
    loop.run();
    System.out.println(
        fetch(loop, Address.of("last", 1), Options.DEFAULT.connectTimeout(Duration.ofMillis(20))));
  }

  private static void file(Loop loop, Path path) throws Exception {
    Listener listener =
        Net.listen(
            loop,
            Address.loopback(0),
            c -> {
              c.sendFile(OpenFile.open(path), 3, Files.size(path) - 3);
              c.close();
            });
    System.out.print(fetch(loop, listener.address(), Options.DEFAULT));
  }

  /** Outgoing connections use up the descriptors, and their failures go to the JDK's logger. */
  private static void crowd(Loop loop) throws Exception {
    Listener listener = Net.listen(loop, Address.loopback(0), c -> {});
    for (int i = 0; i < 100; i++) Net.connect(loop, listener.address());
    loop.step();
  }

  /** Every accept fails, and the client stays in the queue. */
  private static void starved(Loop loop) throws Exception {
    loop.onError((problem, cause) -> {});
    Listener listener = Net.listen(loop, Address.loopback(0), c -> {});
    Sockets.connect(Sockets.socket(Address.Family.IPV4, Sockets.STREAM), listener.address());
    loop.after(Duration.ofMillis(300), loop::stop);
    loop.run();
    System.out.print(loop.turns());
  }

  private static void idle(Loop loop) throws Exception {
    Listener listener = Net.listen(loop, Address.loopback(0), c -> c.handle(Connection::write));
    Memory bytes = Memory.allocate(1);
    int count = 1000;
    long[] used = new long[3];
    for (int round = 0; round < used.length; round++) {
      for (int i = 0; i < count; i++) {
        int fd = Sockets.socket(Address.Family.IPV4, Sockets.STREAM);
        Sockets.connect(fd, listener.address());
        Descriptors.setNonBlocking(fd, true);
        Sockets.send(fd, bytes, 0, 1);
        while (Sockets.recv(fd, bytes, 0, 1) == Descriptors.AGAIN) loop.step();
      }
      System.gc();
      used[round] = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
    // The JVM keeps a little for itself now and then.
    System.out.print(Math.min(used[1] - used[0], used[2] - used[1]) / count);
  }
}
