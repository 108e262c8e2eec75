package dev.spindle.sys;

import static dev.spindle.sys.Results.check;

import dev.spindle.sys.shim.Shim;
import org.jspecify.annotations.Nullable;

/**
 * The calls on the file of a Unix socket. They take the same bytes as bind did, which {@link
 * java.nio.file.Path} cannot in every locale. Any thread may make them.
 */
public final class SocketFiles {
  static {
    Shim.bind(SocketFiles.class, "socket_file");
  }

  /**
   * Tells one file from another that has taken its name.
   *
   * @param device the file system
   * @param inode the file's number in it
   */
  public record Identity(long device, long inode) {}

  private SocketFiles() {}

  /** Returns the identity of a socket file, or null for anything else, a link included. */
  public static @Nullable Identity identify(Address path) {
    long[] status = new long[3];
    if (lstat0(OpenFile.terminated(nameOf(path)), status) < 0) return null;
    boolean isSocket = (status[0] & Shim.constant("S_IFMT")) == Shim.constant("S_IFSOCK");
    return isSocket ? new Identity(status[1], status[2]) : null;
  }

  /** Removes the file. */
  public static void unlink(Address path) throws SysException {
    check(unlink0(OpenFile.terminated(nameOf(path))), "unlink", "remove", path);
  }

  /**
   * Locks the folder of the file with flock, and returns the descriptor whose close unlocks it. If
   * another process holds the lock, this fails with EAGAIN and does not wait.
   */
  public static int lockFolder(Address path) throws SysException {
    String name = nameOf(path);
    int fd = OpenFile.openAny(name.substring(0, name.lastIndexOf('/') + 1) + ".");
    long result = flock0(fd, Shim.constant("LOCK_EX") | Shim.constant("LOCK_NB"));
    if (result < 0) Descriptors.close(fd);
    check(result, "flock", "lock the folder of", path);
    return fd;
  }

  private static String nameOf(Address path) {
    if (!path.isPath()) throw new IllegalArgumentException(path + " is not the path of a file");
    return path.host();
  }

  private static native long lstat0(byte[] path, long[] status);

  private static native long unlink0(byte[] path);

  private static native long flock0(int fd, int operation);
}
