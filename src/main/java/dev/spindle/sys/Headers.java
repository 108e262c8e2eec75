package dev.spindle.sys;

import static dev.spindle.sys.Message.CMSG_DATA;
import static dev.spindle.sys.Message.CMSG_LEN;
import static dev.spindle.sys.Message.CMSG_LEVEL;
import static dev.spindle.sys.Message.CMSG_TYPE;
import static dev.spindle.sys.Message.IOVEC;
import static dev.spindle.sys.Message.MSG_CONTROLLEN;

import dev.spindle.sys.shim.Shim;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** An array of struct mmsghdr, each with one range, and room for a name and for control data. */
final class Headers {
  /** Holds credentials and the most descriptors, and keeps each entry on its own cache lines. */
  static final int CONTROL_BYTES = 1200;

  static final int NAME_LENGTH = Shim.constant("msghdr.msg_namelen");
  static final int RIGHTS = Shim.constant("SCM_RIGHTS");
  private static final int NAME = Shim.constant("msghdr.msg_name");
  private static final int HEADER = Shim.constant("sizeof mmsghdr");
  private static final int ENTRY = IOVEC + Sockaddr.MAX_BYTES + CONTROL_BYTES;

  final ByteBuffer struct;
  private final Memory memory;
  private final int entries;
  private final long start;

  Headers(int count) {
    entries = count * HEADER;
    memory = Memory.allocate(entries + count * ENTRY);
    struct = memory.buffer().order(ByteOrder.nativeOrder());
    start = memory.target(0, 0);
    for (int i = 0; i < count; i++) {
      struct.putLong(header(i) + NAME, start + name(i));
      struct.putLong(header(i) + Message.MSG_IOV, start + range(i));
      struct.putLong(header(i) + Message.MSG_IOVLEN, 1);
      struct.putLong(header(i) + Message.MSG_CONTROL, start + control(i));
    }
  }

  /** Returns the array's address. The caller keeps this reachable while it is in use. */
  long address() {
    return memory.target(0, 0);
  }

  static int header(int index) {
    return index * HEADER;
  }

  private int range(int index) {
    return entries + index * ENTRY;
  }

  int name(int index) {
    return range(index) + IOVEC;
  }

  int control(int index) {
    return name(index) + Sockaddr.MAX_BYTES;
  }

  int controlLength(int index) {
    return (int) struct.getLong(header(index) + MSG_CONTROLLEN);
  }

  void setRange(int index, long address, int length) {
    struct.putLong(range(index) + Message.IOV_BASE, address);
    struct.putLong(range(index) + Message.IOV_LEN, length);
  }

  void setLengths(int index, int nameBytes, int controlBytes) {
    struct.putInt(header(index) + NAME_LENGTH, nameBytes);
    struct.putLong(header(index) + MSG_CONTROLLEN, controlBytes);
  }

  /** Appends an item of control data, and returns where its value goes. */
  int addControl(int index, int level, int type, int valueBytes) {
    int at = control(index) + controlLength(index);
    struct.putLong(at + CMSG_LEN, (long) CMSG_DATA + valueBytes);
    struct.putInt(at + CMSG_LEVEL, level).putInt(at + CMSG_TYPE, type);
    int length = Message.nextControl(struct, at) - control(index);
    struct.putLong(header(index) + MSG_CONTROLLEN, length);
    return at + CMSG_DATA;
  }

  /** Returns where the value of an item of control data is, or -1. */
  int findControl(int index, int level, int type) {
    int end = control(index) + controlLength(index);
    for (int at = control(index); at + CMSG_DATA <= end; at = Message.nextControl(struct, at)) {
      if (struct.getInt(at + CMSG_TYPE) == type && struct.getInt(at + CMSG_LEVEL) == level) {
        return at + CMSG_DATA;
      }
    }
    return -1;
  }

  /** Returns the size of a value that {@link #findControl} found. */
  int valueBytes(int value) {
    return (int) struct.getLong(value - CMSG_DATA + CMSG_LEN) - CMSG_DATA;
  }
}
