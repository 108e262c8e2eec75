package dev.spindle.monitor;

import dev.spindle.net.CloseReason;
import java.util.Map;

/** A loop as JMX shows it, after {@link Monitor#registerMXBean}. Any thread. */
public interface LoopMXBean {
  /** Returns {@link Counters#utilisation}. */
  double getUtilisation();

  /** Returns {@link Counters#busyNanos}. */
  long getBusyNanos();

  /** Returns {@link Counters#lagNanos}. */
  long getLagNanos();

  /** Returns {@link Counters#stalls}. */
  long getStalls();

  /** Returns {@link Counters#connections}. */
  long getConnections();

  /** Returns {@link Counters#opened}. */
  long getOpened();

  /** Returns {@link Counters#bytesIn}. */
  long getBytesIn();

  /** Returns {@link Counters#bytesOut}. */
  long getBytesOut();

  /** Returns {@link Counters#queuedBytes}. */
  long getQueuedBytes();

  /** Returns {@link Counters#acceptPauses}. */
  long getAcceptPauses();

  /** Returns {@link Counters#cleanCloses}. */
  long getCleanCloses();

  /** Returns {@link Counters#failedCloses}. */
  Map<CloseReason, Long> getFailedCloses();

  /** Returns {@link Monitor#dump}. */
  String dump();
}
