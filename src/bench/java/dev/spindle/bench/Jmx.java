package dev.spindle.bench;

import com.sun.management.ThreadMXBean;
import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.ThreadInfo;
import java.util.HashMap;
import java.util.Map;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Asks a server's JVM about its memory. Attaching loads an agent there: do it after any timing. */
final class Jmx implements AutoCloseable {
  private final JMXConnector connector;

  @SuppressWarnings("BanJNDI") // The address comes from a JVM that the harness started.
  Jmx(long pid) throws IOException {
    try {
      VirtualMachine jvm = VirtualMachine.attach(Long.toString(pid));
      try {
        connector = JMXConnectorFactory.connect(new JMXServiceURL(jvm.startLocalManagementAgent()));
      } finally {
        jvm.detach();
      }
    } catch (AttachNotSupportedException e) {
      throw new IOException("cannot attach to JVM " + pid + ": " + e.getMessage(), e);
    }
  }

  /** Bytes allocated by every thread but the agent's. Virtual threads count on their carriers. */
  Counters allocatedBytes() throws IOException {
    ThreadMXBean threads = ManagementFactory.getPlatformMXBean(beans(), ThreadMXBean.class);
    long[] ids = threads.getAllThreadIds();
    ThreadInfo[] infos = threads.getThreadInfo(ids);
    long[] bytes = threads.getThreadAllocatedBytes(ids);
    Map<Long, Long> byThread = new HashMap<>();
    for (int i = 0; i < ids.length; i++) {
      boolean agent = infos[i] != null && infos[i].getThreadName().matches("(RMI|JMX) .*");
      if (!agent && bytes[i] >= 0) byThread.put(ids[i], bytes[i]);
    }
    return new Counters(byThread);
  }

  /** Runs a full collection, and returns what it left. */
  long liveHeapBytes() throws IOException {
    MemoryMXBean memory = ManagementFactory.getPlatformMXBean(beans(), MemoryMXBean.class);
    // The first leaves behind whatever waits for a cleaner.
    memory.gc();
    memory.gc();
    return ManagementFactory.getPlatformMXBeans(beans(), MemoryPoolMXBean.class).stream()
        .filter(pool -> pool.getType() == MemoryType.HEAP)
        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
        .sum();
  }

  /** Has malloc give back the pages that are free. */
  void trimNativeHeap() throws IOException {
    try {
      var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
      beans().invoke(commands, "systemTrimNativeHeap", null, null);
    } catch (JMException e) {
      throw new IOException("cannot trim the native heap: " + e.getMessage(), e);
    }
  }

  @Override
  public void close() throws IOException {
    connector.close();
  }

  private MBeanServerConnection beans() throws IOException {
    return connector.getMBeanServerConnection();
  }
}
