package dev.spindle.monitor;

import dev.spindle.loop.Loop;
import dev.spindle.net.DatagramEndpoint;
import dev.spindle.net.DatagramHandler;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;

/** A running loop with a monitor, and a way to block it. */
abstract class Watched {
  static final Duration THRESHOLD = Duration.ofMillis(40);

  final Rig rig = new Rig();
  final Loop loop = rig.loop();
  final List<Stall> stalls = new CopyOnWriteArrayList<>();
  final Monitor monitor = Monitor.of(loop).onStall(stalls::add);
  final Semaphore gate = new Semaphore(0);
  volatile boolean over;

  @AfterEach
  void closeLoop() {
    over = true;
    gate.release(1000);
    rig.close();
  }

  DatagramEndpoint sendToSelf(DatagramHandler handler) throws IOException {
    DatagramEndpoint endpoint = DatagramEndpoint.bind(loop, Address.loopback(0));
    endpoint.handle(handler);
    endpoint.peer(endpoint.localAddress()).send(new byte[1]);
    return endpoint;
  }

  void waitAtTheGate() {
    gate.acquireUninterruptibly();
  }

  /** A loaded machine can stall the loop elsewhere, so these go by the stack. */
  List<Stall> stallsIn(String method) {
    return stalls.stream().filter(stall -> stall.stack().toString().contains(method)).toList();
  }

  Stall awaitStallIn(String method) throws Exception {
    monitor.stallAfter(THRESHOLD);
    Await.until("a stall is reported in " + method, () -> !stallsIn(method).isEmpty());
    return stallsIn(method).get(0);
  }
}
