package dev.spindle.monitor;

import dev.spindle.net.CloseReason;
import java.util.Map;

/**
 * A loop's figures at about one moment. Totals run from when it opened. A connection with layers,
 * such as TLS, counts once. Immutable.
 *
 * @param utilisation the share of the last 5 to 10 seconds spent working, from 0 to 1
 * @param busyNanos the total time spent working, for a rate over any other period
 * @param lagNanos the longest turn of the last 5 to 10 seconds, or the one under way: how long an
 *     event may have waited to be seen
 * @param stalls the total of stalls reported
 * @param connections how many are open
 * @param opened the total of connections accepted or begun
 * @param bytesIn the total read from TCP and Unix stream sockets
 * @param bytesOut the total sent to them
 * @param queuedBytes output that the kernel has not yet taken
 * @param acceptPauses the total of times that a listener stopped for a shortage
 * @param cleanCloses the total of connections that closed with no failure
 * @param failedCloses the totals of the rest, with an entry for every reason
 */
public record Counters(
    double utilisation,
    long busyNanos,
    long lagNanos,
    long stalls,
    long connections,
    long opened,
    long bytesIn,
    long bytesOut,
    long queuedBytes,
    long acceptPauses,
    long cleanCloses,
    Map<CloseReason, Long> failedCloses) {}
