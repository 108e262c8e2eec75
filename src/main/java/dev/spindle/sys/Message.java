package dev.spindle.sys;

import static dev.spindle.sys.Results.INTERRUPTED;
import static dev.spindle.sys.Results.count;

import dev.spindle.sys.shim.Shim;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Objects;
import java.util.Queue;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A reusable struct msghdr for a connected socket: several ranges of memory in one call, and
 * descriptors passed over a Unix socket. Each call uses up what was added. It belongs to the thread
 * that is using it; calls from two at once take turns. There is nothing to close.
 */
public final class Message {
  static {
    Shim.bind(Message.class, "message");
  }

  /** The most ranges in one call, well under the kernel's 1,024. */
  private static final int MAX_RANGES = 64;

  /** The most descriptors in one call: the kernel's SCM_MAX_FD. */
  public static final int MAX_DESCRIPTORS = 253;

  static final int IOVEC = Shim.constant("sizeof iovec");
  static final int IOV_BASE = Shim.constant("iovec.iov_base");
  static final int IOV_LEN = Shim.constant("iovec.iov_len");
  static final int MSG_IOV = Shim.constant("msghdr.msg_iov");
  static final int MSG_IOVLEN = Shim.constant("msghdr.msg_iovlen");
  static final int MSG_CONTROL = Shim.constant("msghdr.msg_control");
  static final int MSG_CONTROLLEN = Shim.constant("msghdr.msg_controllen");
  static final int MSG_FLAGS = Shim.constant("msghdr.msg_flags");
  static final int CMSG_DATA = Shim.constant("sizeof cmsghdr");
  static final int CMSG_LEN = Shim.constant("cmsghdr.cmsg_len");
  static final int CMSG_LEVEL = Shim.constant("cmsghdr.cmsg_level");
  static final int CMSG_TYPE = Shim.constant("cmsghdr.cmsg_type");
  private static final int RIGHTS = Shim.constant("SCM_RIGHTS");
  private static final int CTRUNC = Shim.constant("MSG_CTRUNC");
  private static final int CLOEXEC = Shim.constant("MSG_CMSG_CLOEXEC");
  private static final int MORE = Shim.constant("MSG_MORE");

  // The header comes first, then the ranges, then the control data.
  private static final int RANGES = Shim.constant("sizeof msghdr");
  private static final int CONTROL = RANGES + MAX_RANGES * IOVEC;
  private static final int CONTROL_BYTES = 2048;

  private final Memory memory = Memory.allocate(CONTROL + CONTROL_BYTES);
  private final ByteBuffer struct = memory.buffer().order(ByteOrder.nativeOrder());
  private final @Nullable Memory[] ranges = new Memory[MAX_RANGES];
  private int rangeCount;
  private int descriptorCount;

  /** Makes an empty message. */
  public Message() {
    struct.putLong(MSG_IOV, memory.source(RANGES, 0));
    struct.putLong(MSG_CONTROL, memory.source(CONTROL, 0));
  }

  /** Adds a range to send. Returns false, and adds nothing, if the message is full. */
  public synchronized boolean add(Memory from, int offset, int length) {
    if (rangeCount == MAX_RANGES) return false;
    put(from, from.source(offset, length), length);
    return true;
  }

  private void put(Memory range, long address, int length) {
    int at = RANGES + rangeCount * IOVEC;
    struct.putLong(at + IOV_BASE, address).putLong(at + IOV_LEN, length);
    ranges[rangeCount++] = range;
  }

  /** Adds a descriptor, which travels with the first byte. The sender keeps its own copy. */
  public synchronized void addDescriptor(int fd) {
    if (descriptorCount == MAX_DESCRIPTORS) {
      throw new IllegalStateException(
          "a message holds " + MAX_DESCRIPTORS + " descriptors at most");
    }
    struct.putInt(CONTROL + CMSG_DATA + Integer.BYTES * descriptorCount++, fd);
  }

  /**
   * Sends with sendmsg. Returns the count, which may be short, or {@link Descriptors#AGAIN}.
   *
   * @param more whether more follows at once, so that TCP may put it in the same packet
   * @throws IllegalStateException if there are descriptors and no bytes, as a stream would drop
   *     them
   */
  public synchronized int send(int fd, boolean more) throws SysException {
    int controlBytes = descriptorCount == 0 ? 0 : CMSG_DATA + Integer.BYTES * descriptorCount;
    struct.putLong(CONTROL + CMSG_LEN, controlBytes).putLong(MSG_CONTROLLEN, controlBytes);
    struct.putInt(CONTROL + CMSG_LEVEL, Sockets.SOL_SOCKET).putInt(CONTROL + CMSG_TYPE, RIGHTS);
    struct.putLong(MSG_IOVLEN, rangeCount);
    long result;
    try {
      if (descriptorCount > 0 && !hasBytes()) {
        throw new IllegalStateException("descriptors need a byte to travel with; add a range");
      }
      Memory.checkAlive(ranges, rangeCount);
      do {
        result = sendmsg0(fd, memory.source(0, 0), Sockets.NOSIGNAL | (more ? MORE : 0));
      } while (result == INTERRUPTED);
    } finally {
      clear();
    }
    return count(result, "sendmsg", "send to", fd);
  }

  private boolean hasBytes() {
    for (int i = 0; i < rangeCount; i++) {
      if (struct.getLong(RANGES + i * IOVEC + IOV_LEN) > 0) return true;
    }
    return false;
  }

  /**
   * Receives into one range with recvmsg. Returns the count, 0 at the end, or {@link
   * Descriptors#AGAIN}.
   *
   * @param descriptors takes each descriptor that came with the bytes, and must see it closed
   * @throws SysException with EMFILE if the kernel had to drop descriptors
   */
  public synchronized int recv(int fd, Memory into, int offset, int length, IntConsumer descriptors)
      throws SysException {
    Objects.requireNonNull(descriptors);
    clear();
    put(into, into.target(offset, length), length);
    struct.putLong(MSG_IOVLEN, 1).putLong(MSG_CONTROLLEN, CONTROL_BYTES);
    long result;
    do {
      result = recvmsg0(fd, memory.target(0, 0), CLOEXEC);
    } while (result == INTERRUPTED);
    clear();
    if (result >= 0) {
      if ((struct.getInt(MSG_FLAGS) & CTRUNC) != 0) result = -Errno.EMFILE.number();
      if (struct.getLong(MSG_CONTROLLEN) > 0) handOver(arrived(), descriptors);
    }
    return count(result, "recvmsg", "receive from", fd);
  }

  private static void handOver(Queue<Integer> arrived, IntConsumer taker) {
    try {
      while (!arrived.isEmpty()) taker.accept(arrived.remove());
    } finally {
      arrived.forEach(Descriptors::close);
    }
  }

  /** They are copied out first, because whoever takes one may use this message again. */
  private Queue<Integer> arrived() {
    Queue<Integer> arrived = new ArrayDeque<>();
    int end = CONTROL + (int) struct.getLong(MSG_CONTROLLEN);
    for (int at = CONTROL; at + CMSG_DATA <= end; at = nextControl(struct, at)) {
      if (struct.getInt(at + CMSG_LEVEL) != Sockets.SOL_SOCKET) continue;
      if (struct.getInt(at + CMSG_TYPE) != RIGHTS) continue;
      for (int i = CMSG_DATA; i < struct.getLong(at + CMSG_LEN); i += Integer.BYTES) {
        arrived.add(struct.getInt(at + i));
      }
    }
    return arrived;
  }

  /** C's CMSG_NXTHDR: entries start on multiples of a word, and even a torn one is passed. */
  static int nextControl(ByteBuffer struct, int at) {
    return at
        + (Math.max((int) struct.getLong(at + CMSG_LEN), CMSG_DATA) + Long.BYTES - 1 & -Long.BYTES);
  }

  private void clear() {
    Reference.reachabilityFence(this);
    Arrays.fill(ranges, 0, rangeCount, null);
    rangeCount = 0;
    descriptorCount = 0;
  }

  private static native long sendmsg0(int fd, long message, int flags);

  private static native long recvmsg0(int fd, long message, int flags);
}
