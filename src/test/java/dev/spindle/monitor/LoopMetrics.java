package dev.spindle.monitor;

import dev.spindle.net.CloseReason;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.function.ToDoubleFunction;

/** Feeds a loop's counters to Micrometer. Copy it into your program. */
record LoopMetrics(Monitor monitor, Tags tags) implements MeterBinder {
  @Override
  public void bindTo(MeterRegistry registry) {
    gauge(registry, "spindle.utilisation", Counters::utilisation);
    gauge(registry, "spindle.lag.seconds", c -> c.lagNanos() / 1e9);
    gauge(registry, "spindle.connections", Counters::connections);
    gauge(registry, "spindle.queued.bytes", Counters::queuedBytes);
    total(registry, "spindle.stalls", tags, Counters::stalls);
    total(registry, "spindle.accept.pauses", tags, Counters::acceptPauses);
    total(registry, "spindle.bytes", tags.and("direction", "in"), Counters::bytesIn);
    total(registry, "spindle.bytes", tags.and("direction", "out"), Counters::bytesOut);
    total(registry, "spindle.closes", tags.and("reason", "CLEAN"), Counters::cleanCloses);
    for (CloseReason reason : CloseReason.values()) {
      Tags tagged = tags.and("reason", reason.name());
      total(registry, "spindle.closes", tagged, c -> c.failedCloses().get(reason));
    }
  }

  private void gauge(MeterRegistry registry, String name, ToDoubleFunction<Counters> read) {
    Gauge.builder(name, () -> read.applyAsDouble(monitor.counters())).tags(tags).register(registry);
  }

  private void total(
      MeterRegistry registry, String name, Tags tagged, ToDoubleFunction<Counters> read) {
    // Micrometer holds the object weakly, so the function keeps the monitor itself.
    FunctionCounter.builder(name, monitor, _ -> read.applyAsDouble(monitor.counters()))
        .tags(tagged)
        .register(registry);
  }
}
