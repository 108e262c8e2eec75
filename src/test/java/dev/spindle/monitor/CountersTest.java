package dev.spindle.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.net.CloseReason;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.net.Relay;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.tls.Pki;
import dev.spindle.tls.Tls;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.management.ManagementFactory;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CountersTest extends Watched {
  private Address echoServer() throws Exception {
    return rig.listen(c -> c.handle(Connection::write)).address();
  }

  private void echo(Address server, int bytes) throws Exception {
    try (Socket client = Rig.connect(server)) {
      var reply = Rig.inBackground(() -> client.getInputStream().readAllBytes());
      client.getOutputStream().write(new byte[bytes]);
      client.shutdownOutput();
      assertThat(Await.result(reply)).hasSize(bytes);
    }
    Await.until("all have closed", () -> monitor.counters().connections() == 0);
    rig.run(() -> {});
  }

  @Test
  void bytesAndClosesAreExactThroughASplicingRelay() throws Exception {
    Address back = echoServer();
    echo(rig.listen(c -> Relay.between(c, Net.connect(loop, back))).address(), 1 << 20);
    Counters counters = monitor.counters();
    assertThat(counters.bytesIn()).isEqualTo(counters.bytesOut()).isEqualTo(3 << 20);
    assertThat(counters.opened()).isEqualTo(counters.cleanCloses()).isEqualTo(3);
    assertThat(counters.failedCloses().values()).containsOnly(0L);
  }

  @Test
  void aTlsConnectionCountsOnceWithTheLayersReason() throws Exception {
    var context = Pki.server("SunJSSE").build();
    Address server = rig.listen(c -> Tls.server(c, context).handle(Connection::write)).address();
    try (Socket client = Rig.connect(server)) {
      Await.until("it is open", () -> monitor.counters().connections() == 1);
      client.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes());
      client.shutdownOutput();
      Await.until("it has closed", () -> monitor.counters().connections() == 0);
    }
    rig.close();
    Counters counters = monitor.counters();
    assertThat(counters.opened()).isOne();
    assertThat(counters.cleanCloses()).isZero();
    assertThat(counters.failedCloses()).containsEntry(CloseReason.PROTOCOL, 1L);
    assertThat(counters.failedCloses().values()).containsOnlyOnce(1L);
  }

  @Test
  void theFiguresCanBeReadWhileTheLoopIsBlocked() throws Exception {
    Address server =
        rig.listen(
                c -> {
                  c.write("unsent");
                  waitAtTheGate();
                })
            .address();
    try (Socket client = Rig.connect(server)) {
      Await.until("it blocks", gate::hasQueuedThreads);
      Counters first = monitor.counters();
      assertThat(first.queuedBytes()).isEqualTo(6);
      assertThat(first.connections()).isOne();
      Await.until("the lag grows", () -> monitor.counters().lagNanos() > first.lagNanos());
      assertThat(monitor.counters().busyNanos()).isGreaterThan(first.busyNanos());
      assertThat(monitor.counters().utilisation()).isPositive();
      gate.release();
      assertThat(client.getInputStream().readNBytes(6)).asString().isEqualTo("unsent");
    }
  }

  @Test
  void theMxBeanLastsAsLongAsItsLoop() throws Exception {
    List<Stall> log = stalls;
    Monitor monitor = Monitor.of(loop);
    monitor.stallAfter(Duration.ofMillis(200)).onStall(log::add);
    monitor.registerMXBean("web");
    Counters counters = monitor.counters();
    String dump = monitor.dump();
    assertThat(counters.opened()).isZero();
    assertThat(dump).startsWith("loop 'spindle-loop-0'");

    echo(echoServer(), 5);
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    ObjectName name = new ObjectName("dev.spindle:type=Loop,name=web");
    LoopMXBean bean = JMX.newMXBeanProxy(server, name, LoopMXBean.class);
    assertThat(server.getAttribute(name, "BytesIn")).isEqualTo(5L);
    assertThat(bean.getFailedCloses()).containsEntry(CloseReason.IDLE, 0L);
    assertThat(bean.dump()).contains("connections: 0");
    assertThatThrownBy(() -> monitor.registerMXBean("web")).hasMessageContaining("already");
    monitor.registerMXBean("a,b=*");
    ObjectName all = new ObjectName("dev.spindle:*");
    assertThat(server.queryNames(all, null)).hasSize(2);
    rig.close();
    assertThat(server.queryNames(all, null)).isEmpty();
    assertThatThrownBy(() -> Monitor.of(loop)).hasMessage("the loop is closed");
  }

  @Test
  void micrometerReadsTheCounters() throws Exception {
    MeterRegistry registry = new SimpleMeterRegistry();
    new LoopMetrics(Monitor.of(loop), Tags.of("loop", "web")).bindTo(registry);
    echo(echoServer(), 5);
    System.gc();
    assertThat(registry.get("spindle.bytes").tag("direction", "out").functionCounter().count())
        .isEqualTo(5);
    assertThat(registry.get("spindle.closes").tag("reason", "CLEAN").functionCounter().count())
        .isOne();
    assertThat(registry.get("spindle.utilisation").gauge().value()).isPositive();
  }

  @Test
  void jfrRecordsStallsAndForcedCloses(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("events.jfr");
    try (Recording recording = new Recording()) {
      recording.start();
      Options options = Options.DEFAULT.idleTimeout(Duration.ofMillis(1));
      try (Socket client = Rig.connect(rig.listen(options, c -> {}).address())) {
        assertThat(client.getInputStream().read()).isEqualTo(-1);
      }
      loop.execute(this::waitAtTheGate);
      awaitStallIn("waitAtTheGate");
      recording.dump(file);
    }
    List<RecordedEvent> events = RecordingFile.readAllEvents(file);
    assertThat(events)
        .filteredOn(event -> event.getEventType().getName().equals("dev.spindle.ForcedClose"))
        .anyMatch(event -> event.getString("reason").equals("IDLE"));
    assertThat(events)
        .filteredOn(event -> event.getEventType().getName().equals("dev.spindle.Stall"))
        .filteredOn(event -> event.getString("stack").contains("waitAtTheGate"))
        .singleElement()
        .matches(event -> event.getDuration("blocked").compareTo(THRESHOLD) >= 0);
  }
}
