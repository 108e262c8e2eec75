package dev.spindle.tools.models;

import dev.spindle.sys.SysException;
import java.nio.ByteBuffer;

/** An array of struct pollfd that grows as needed. One thread uses it. */
final class PollSet {
  static final int FOREVER = -1;

  // native/models/calls.c does not compile where these differ from C's.
  static final short IN = 1;
  static final short OUT = 4;
  private static final int ENTRY_BYTES = 8;
  private static final int REVENTS = 6;

  private ByteBuffer entries = Calls.struct(64 * ENTRY_BYTES);

  void clear() {
    entries.clear();
  }

  /** Adds an entry, and returns its index. */
  int add(int fd, short events) {
    if (!entries.hasRemaining()) entries = Calls.struct(2 * entries.capacity()).put(entries.flip());
    entries.putInt(fd).putShort(events).putShort((short) 0);
    return entries.position() / ENTRY_BYTES - 1;
  }

  void poll(int timeoutMillis) throws SysException {
    Calls.poll(entries, entries.position() / ENTRY_BYTES, timeoutMillis);
  }

  /** An error or a hang-up counts as ready: the next call on the socket reports it. */
  boolean isReady(int index) {
    return entries.getShort(index * ENTRY_BYTES + REVENTS) != 0;
  }
}
