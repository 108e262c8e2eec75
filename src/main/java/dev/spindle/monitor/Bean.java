package dev.spindle.monitor;

import dev.spindle.net.CloseReason;
import java.lang.management.ManagementFactory;
import java.util.Map;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** All that touches JMX, so that nothing else loads it. Any thread; its loop unregisters it. */
final class Bean implements LoopMXBean {
  private final Monitor monitor;

  private Bean(Monitor monitor) {
    this.monitor = monitor;
  }

  /** Returns the way to unregister it. */
  static Runnable register(Monitor monitor, String name) {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    String value = name.matches("[\\w.-]+") ? name : ObjectName.quote(name);
    try {
      ObjectName whole = new ObjectName("dev.spindle:type=Loop,name=" + value);
      server.registerMBean(new Bean(monitor), whole);
      return () -> unregister(server, whole);
    } catch (InstanceAlreadyExistsException e) {
      throw new IllegalArgumentException(
          "an MXBean is already named " + value + "; give each loop a name of its own", e);
    } catch (JMException e) {
      throw new IllegalStateException("cannot register the MXBean " + value + ": " + e, e);
    }
  }

  private static void unregister(MBeanServer server, ObjectName name) {
    try {
      server.unregisterMBean(name);
    } catch (JMException _) {
      // Somebody has done it already.
    }
  }

  @Override
  public double getUtilisation() {
    return monitor.counters().utilisation();
  }

  @Override
  public long getBusyNanos() {
    return monitor.counters().busyNanos();
  }

  @Override
  public long getLagNanos() {
    return monitor.counters().lagNanos();
  }

  @Override
  public long getStalls() {
    return monitor.counters().stalls();
  }

  @Override
  public long getConnections() {
    return monitor.counters().connections();
  }

  @Override
  public long getOpened() {
    return monitor.counters().opened();
  }

  @Override
  public long getBytesIn() {
    return monitor.counters().bytesIn();
  }

  @Override
  public long getBytesOut() {
    return monitor.counters().bytesOut();
  }

  @Override
  public long getQueuedBytes() {
    return monitor.counters().queuedBytes();
  }

  @Override
  public long getAcceptPauses() {
    return monitor.counters().acceptPauses();
  }

  @Override
  public long getCleanCloses() {
    return monitor.counters().cleanCloses();
  }

  @Override
  public Map<CloseReason, Long> getFailedCloses() {
    return monitor.counters().failedCloses();
  }

  @Override
  public String dump() {
    return monitor.dump();
  }
}
