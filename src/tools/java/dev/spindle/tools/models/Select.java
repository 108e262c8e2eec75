package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * One thread that sleeps in select until some socket is ready. It hands the kernel a bitmap of the
 * descriptors to read and another of those to write, and gets back the bits that are ready.
 *
 * <p>The kernel overwrites the bitmaps, so every turn builds and scans them whole. An fd_set has
 * FD_SETSIZE bits, 1,024: in C, a descriptor with a higher number writes past its end. Such a
 * client is refused here.
 */
public final class Select {
  private Select() {}

  public static void serve(Address address) throws IOException {
    int setSize = Calls.fdSetSize();
    ByteBuffer readable = Calls.struct(setSize / Byte.SIZE);
    ByteBuffer writable = Calls.struct(setSize / Byte.SIZE);
    String full = "select takes only descriptors below FD_SETSIZE, " + setSize;
    Door door = Door.nonBlocking(address);
    if (door.fd >= setSize) throw new IOException(full + ", and the listener is " + door.fd);
    List<Client> clients = new ArrayList<>();
    while (true) {
      clear(readable);
      clear(writable);
      set(readable, door.fd);
      int highest = door.fd;
      for (Client client : clients) {
        set(client.isWriting() ? writable : readable, client.fd);
        highest = Math.max(highest, client.fd);
      }

      Calls.select(highest + 1, readable, writable);

      clients.removeIf(client ->
          (isSet(readable, client.fd) || isSet(writable, client.fd))
              && client.step() == Client.Step.CLOSED);
      if (!isSet(readable, door.fd)) continue;
      for (int fd; (fd = door.accept()) != Door.NOBODY; ) {
        if (fd < setSize) clients.add(new Client(fd));
        else Door.refuse(fd, full);
      }
    }
  }

  /** FD_ZERO. An fd_set is an array of longs, with a bit for each descriptor. */
  private static void clear(ByteBuffer set) {
    for (int at = 0; at < set.capacity(); at += Long.BYTES) set.putLong(at, 0);
  }

  private static void set(ByteBuffer set, int fd) {
    set.putLong(word(fd), set.getLong(word(fd)) | bit(fd));
  }

  private static boolean isSet(ByteBuffer set, int fd) {
    return (set.getLong(word(fd)) & bit(fd)) != 0;
  }

  private static int word(int fd) {
    return fd / Long.SIZE * Long.BYTES;
  }

  private static long bit(int fd) {
    return 1L << (fd % Long.SIZE);
  }
}
