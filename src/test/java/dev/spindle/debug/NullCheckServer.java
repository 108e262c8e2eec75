package dev.spindle.debug;

import dev.spindle.loop.Loop;
import dev.spindle.net.Net;
import dev.spindle.sys.Address;

/** An echo server whose JVM takes a SIGSEGV for each message, as any JVM does now and then. */
public final class NullCheckServer {
  private static int[] absent;

  public static void main(String[] args) throws Exception {
    try (Loop loop = Loop.open()) {
      var listener =
          Net.listen(
              loop,
              Address.parse(args[0]),
              c ->
                  c.handle((peer, input) -> {
                    try {
                      System.out.println(absent.length);
                    } catch (NullPointerException _) {
                      peer.write(input);
                    }
                  }));
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }
}
