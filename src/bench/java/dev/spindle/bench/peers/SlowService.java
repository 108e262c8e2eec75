package dev.spindle.bench.peers;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.time.Duration;

/**
 * Echoes one request after a delay, and closes. Closing first keeps TIME_WAIT off the callers'
 * ports. Its arguments are the delay in milliseconds, and how many requests to answer at once
 * beforehand, so that a caller can warm up.
 */
final class SlowService {
  static final int REQUEST_BYTES = 64;

  private final Duration delay;
  private int warmUps;

  private SlowService(Duration delay, int warmUps) {
    this.delay = delay;
    this.warmUps = warmUps;
  }

  public static void main(String[] args) throws IOException {
    var service =
        new SlowService(Duration.ofMillis(Long.parseLong(args[0])), Integer.parseInt(args[1]));
    try (Loop loop = Loop.open()) {
      var listener = Net.listen(loop, Address.parse("127.0.0.1:0"), c -> c.handle(service::answer));
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }

  private void answer(Connection caller, Input in) {
    if (in.size() < REQUEST_BYTES) return;
    byte[] request = in.readBytes();
    Duration wait = warmUps-- > 0 ? Duration.ZERO : delay;
    caller
        .loop()
        .after(
            wait,
            () -> {
              caller.write(request);
              caller.close();
            });
  }
}
