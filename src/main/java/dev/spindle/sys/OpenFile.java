package dev.spindle.sys;

import static dev.spindle.sys.Results.INTERRUPTED;
import static dev.spindle.sys.Results.check;
import static dev.spindle.sys.Results.count;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.sys.shim.Shim;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A regular file, open for reading at any position. Opening it can wait for the disk, so do that
 * off the loop, unless {@link #openIfCached} succeeds. Any thread may use it; calls take turns, so
 * that none meets a descriptor that has been closed and reissued. Whoever holds it last closes it.
 */
public final class OpenFile implements AutoCloseable {
  static {
    Shim.bind(OpenFile.class, "file");
  }

  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  private static final int FLAGS =
      Shim.constant("O_RDONLY")
          | Shim.constant("O_NOCTTY")
          | Descriptors.NONBLOCK
          | Descriptors.CLOEXEC;

  private static final int CACHED_AND_DIRECT =
      Shim.constant("RESOLVE_CACHED") | Shim.constant("RESOLVE_NO_SYMLINKS");

  private static final int KIND = Shim.constant("S_IFMT");
  private static final int REGULAR = Shim.constant("S_IFREG");
  private static final int DIRECTORY = Shim.constant("S_IFDIR");

  private final String name;
  private final long size;
  private final Instant modified;
  private int fd;

  private OpenFile(String name, int fd, long size, Instant modified) {
    this.name = name;
    this.fd = fd;
    this.size = size;
    this.modified = modified;
  }

  /**
   * Opens a file.
   *
   * @throws SysException with EISDIR for a directory, and EINVAL for any other special file
   */
  public static OpenFile open(Path path) throws SysException {
    return open(path.toString());
  }

  /** Opens a file whose name is UTF-8 on disk, whatever the locale lets a {@link Path} hold. */
  public static OpenFile open(String path) throws SysException {
    return describe(openAny(path), path);
  }

  /**
   * Opens a regular file if the kernel has all of its path in memory and no part is a link, so a
   * loop may call this on a local file system. NFS and FUSE still wait for their server. Returns
   * null otherwise, and before Linux 5.12: then {@link #open} decides.
   */
  public static @Nullable OpenFile openIfCached(String path) {
    long fd = openat20(terminated(path), FLAGS, CACHED_AND_DIRECT);
    if (Results.TRACED) Trace.call("openat2", path, fd);
    try {
      return fd < 0 ? null : describe((int) fd, path);
    } catch (SysException notRegular) {
      return null;
    }
  }

  private static OpenFile describe(int fd, String path) throws SysException {
    String name = AddressText.printable(path);
    long[] status = new long[4];
    long result = fstat0(fd, status);
    if (result == 0 && (status[0] & KIND) != REGULAR) {
      result = -((status[0] & KIND) == DIRECTORY ? Errno.EISDIR : Errno.EINVAL).number();
    }
    if (result < 0) Descriptors.close(fd);
    check(result, "fstat", "open as a regular file", name);
    // Some file systems keep times that no Instant can hold.
    long seconds =
        Math.clamp(status[2], Instant.MIN.getEpochSecond(), Instant.MAX.getEpochSecond());
    return new OpenFile(name, fd, status[1], Instant.ofEpochSecond(seconds, status[3]));
  }

  static int openAny(String path) throws SysException {
    long result;
    do {
      result = open0(terminated(path), FLAGS);
    } while (result == INTERRUPTED);
    return (int) (result < 0 ? check(result, "open", "open", AddressText.printable(path)) : result);
  }

  /** Returns a path as C takes it. */
  static byte[] terminated(String path) {
    if (path.indexOf(0) >= 0) throw new IllegalArgumentException("a path cannot hold a zero byte");
    return (path + '\0').getBytes(UTF_8);
  }

  /** Returns the size in bytes at the time of opening. */
  public long size() {
    return size;
  }

  /** Returns when the file had last been changed, at the time of opening. */
  public Instant modified() {
    return modified;
  }

  /** Returns whether it has not been closed. */
  public synchronized boolean isOpen() {
    return fd >= 0;
  }

  /** Returns the descriptor, which stays this object's to close. */
  public synchronized int descriptor() {
    if (fd < 0) throw new IllegalStateException(name + " is closed");
    return fd;
  }

  /** Reads from a position with pread. Returns the count, or 0 past the end. */
  public synchronized int read(long position, Memory into, int offset, int length)
      throws SysException {
    long result;
    do {
      result = pread0(descriptor(), into.target(offset, length), length, position);
    } while (result == INTERRUPTED);
    Reference.reachabilityFence(into);
    return (int) check(result, "pread", "read", name);
  }

  /**
   * Sends from a position with sendfile. Returns the count, which may be short, 0 past the end, or
   * {@link Descriptors#AGAIN}.
   */
  public synchronized int sendTo(int socket, long position, int length) throws SysException {
    long result;
    do {
      result = sendfile0(socket, descriptor(), position, length);
    } while (result == INTERRUPTED);
    return count(result, "sendfile", "send a file to", socket);
  }

  /** Closes the file. Closing it again does nothing. */
  @Override
  public synchronized void close() {
    int open = fd;
    fd = -1;
    if (open >= 0) Descriptors.close(open);
  }

  @Override
  public String toString() {
    return name;
  }

  private static native long open0(byte[] path, int flags);

  private static native long openat20(byte[] path, int flags, int resolve);

  private static native long fstat0(int fd, long[] status);

  private static native long pread0(int fd, long buffer, int length, long position);

  private static native long sendfile0(int to, int fd, long position, int length);
}
