package dev.spindle.sys;

import dev.spindle.sys.shim.Shim;
import java.lang.ref.Reference;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The messages for one sendmmsg call, which uses up what was added. It belongs to the thread that
 * is using it; calls from two at once take turns. There is nothing to close.
 */
public final class SendBatch {
  /** The most messages in one call. */
  public static final int MAX_MESSAGES = 64;

  private static final int SEGMENT = Shim.constant("UDP_SEGMENT");

  private final Headers headers = new Headers(MAX_MESSAGES);
  private final @Nullable Memory[] ranges = new Memory[MAX_MESSAGES];
  private int count;

  /** Makes an empty batch. */
  public SendBatch() {}

  /**
   * Adds a message. Returns false, and adds nothing, if the batch is full.
   *
   * @param datagramLength if less than {@code length}, the kernel cuts the message into datagrams
   *     of this length; see {@link DatagramSockets#canSendRuns}
   * @param descriptors to pass over a Unix socket; the sender keeps its own copies
   */
  public synchronized boolean add(
      Envelope to, Memory from, int offset, int length, int datagramLength, int[] descriptors) {
    if (count == MAX_MESSAGES) return false;
    checkDescriptors(descriptors.length);
    if (datagramLength < length && (datagramLength < 1 || datagramLength > Character.MAX_VALUE)) {
      throw new IllegalArgumentException("cannot cut a run into datagrams of " + datagramLength);
    }
    headers.setRange(count, from.source(offset, length), length);
    to.write(headers, count);
    if (datagramLength < length) {
      int at = headers.addControl(count, DatagramSockets.UDP, SEGMENT, Character.BYTES);
      headers.struct.putChar(at, (char) datagramLength);
    }
    if (descriptors.length > 0) {
      int bytes = descriptors.length * Integer.BYTES;
      int at = headers.addControl(count, Sockets.SOL_SOCKET, Headers.RIGHTS, bytes);
      for (int i = 0; i < descriptors.length; i++) {
        headers.struct.putInt(at + i * Integer.BYTES, descriptors[i]);
      }
    }
    ranges[count++] = from;
    return true;
  }

  /** Throws {@link IllegalArgumentException} if a message cannot carry this many descriptors. */
  public static void checkDescriptors(int count) {
    if (count > Message.MAX_DESCRIPTORS) {
      throw new IllegalArgumentException(
          "a datagram carries " + Message.MAX_DESCRIPTORS + " descriptors at most, not " + count);
    }
  }

  /**
   * Sends, and returns how many messages went: 0 if the socket has no room. The kernel stops
   * silently at a later message that fails; send that one first to learn why.
   *
   * @throws SysException if the first message failed
   */
  public synchronized int send(int fd) throws SysException {
    long result;
    try {
      Memory.checkAlive(ranges, count);
      result = DatagramSockets.sendmmsg(fd, headers.address(), count);
    } finally {
      Reference.reachabilityFence(this);
      Arrays.fill(ranges, 0, count, null);
      count = 0;
    }
    return Math.max(0, Results.count(result, "sendmmsg", "send to", fd));
  }
}
