package dev.spindle.sys;

import dev.spindle.sys.shim.Shim;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one recvmmsg call, kept until the next. A message is a datagram or, after {@link
 * DatagramSockets#receiveRuns}, a run of them from one sender. It belongs to the thread that is
 * using it, and maps about 2 MiB, which take up room only when touched. There is nothing to close.
 */
public final class ReceiveBatch {
  /** The smallest room for a message, which holds any UDP datagram or run. */
  public static final int MIN_ROOM = 64 * 1024;

  private static final int MAX_MESSAGES = 32;

  /** Without this, the start of every message would compete for the same few cache lines. */
  private static final int STAGGER = 256;

  private static final int LENGTH = Shim.constant("mmsghdr.msg_len");
  private static final int CTRUNC = Shim.constant("MSG_CTRUNC");
  private static final int GRO = Shim.constant("UDP_GRO");
  private static final int CREDENTIALS = Shim.constant("SCM_CREDENTIALS");
  private static final int PID = Shim.constant("ucred.pid");
  private static final int UID = Shim.constant("ucred.uid");
  private static final int GID = Shim.constant("ucred.gid");
  private static final int FLAGS =
      Shim.constant("MSG_TRUNC")
          | Shim.constant("MSG_WAITFORONE")
          | Shim.constant("MSG_CMSG_CLOEXEC");
  private static final int[] NONE = {};

  private final Headers headers = new Headers(MAX_MESSAGES);
  private final Memory memory = Memory.allocate(MAX_MESSAGES * (MIN_ROOM + STAGGER));
  private int room;
  private int slots;
  private int count;

  /** Makes an empty batch. */
  public ReceiveBatch() {}

  /**
   * Receives up to 32 messages, and returns how many: 0 if none is waiting. The caller closes the
   * {@link #descriptors} of each.
   *
   * @param roomBytes for each message, from {@link #MIN_ROOM} to 2 MiB; more room means fewer
   */
  public synchronized int receive(int fd, int roomBytes) throws SysException {
    if (roomBytes != room || slots == 0) layOut(roomBytes);
    for (int i = 0; i < count; i++) {
      headers.setLengths(i, Sockaddr.MAX_BYTES, Headers.CONTROL_BYTES);
    }
    count = 0;
    long result = DatagramSockets.recvmmsg(fd, headers.address(), slots, FLAGS);
    Reference.reachabilityFence(this);
    count = Math.max(0, Results.count(result, "recvmmsg", "receive from", fd));
    return count;
  }

  private void layOut(int roomBytes) {
    if (roomBytes < MIN_ROOM || roomBytes > MAX_MESSAGES * MIN_ROOM) {
      throw new IllegalArgumentException("a message gets 64 KiB to 2 MiB, not " + roomBytes);
    }
    room = roomBytes;
    slots = MAX_MESSAGES * MIN_ROOM / room;
    for (int i = 0; i < slots; i++) headers.setRange(i, memory.target(offset(i), room), room);
    count = MAX_MESSAGES;
  }

  /** Returns the memory that holds the messages. */
  public Memory memory() {
    return memory;
  }

  /** Returns where in {@link #memory} a message starts. */
  public int offset(int index) {
    return index * (room + STAGGER);
  }

  /** Returns the length of a message as it was sent. If that is more than its room, it was cut. */
  public int length(int index) {
    return headers.struct.getInt(Headers.header(checked(index)) + LENGTH);
  }

  /** Returns the length of each datagram in a message. The last of a run may be shorter. */
  public int datagramLength(int index) {
    int at = headers.findControl(checked(index), DatagramSockets.UDP, GRO);
    return at < 0 ? length(index) : headers.struct.getInt(at);
  }

  /** Fills an envelope with a message's addresses. */
  public void envelope(int index, Envelope into) {
    into.read(headers, checked(index));
  }

  /** Returns who sent a message, after {@link DatagramSockets#receiveCredentials}. */
  public Sockets.@Nullable Credentials credentials(int index) {
    int at = headers.findControl(checked(index), Sockets.SOL_SOCKET, CREDENTIALS);
    if (at < 0) return null;
    ByteBuffer struct = headers.struct;
    return new Sockets.Credentials(
        struct.getInt(at + PID),
        Integer.toUnsignedLong(struct.getInt(at + UID)),
        Integer.toUnsignedLong(struct.getInt(at + GID)));
  }

  /** Returns the descriptors that came with a message. */
  public int[] descriptors(int index) {
    int at = headers.findControl(checked(index), Sockets.SOL_SOCKET, Headers.RIGHTS);
    if (at < 0) return NONE;
    int[] fds = new int[headers.valueBytes(at) / Integer.BYTES];
    for (int i = 0; i < fds.length; i++) fds[i] = headers.struct.getInt(at + i * Integer.BYTES);
    return fds;
  }

  /** Returns whether the kernel dropped descriptors of a message, as it does at the limit. */
  public boolean lostDescriptors(int index) {
    return (headers.struct.getInt(Headers.header(checked(index)) + Message.MSG_FLAGS) & CTRUNC)
        != 0;
  }

  private int checked(int index) {
    return Objects.checkIndex(index, count);
  }
}
