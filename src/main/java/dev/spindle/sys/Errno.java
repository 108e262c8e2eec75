package dev.spindle.sys;

import dev.spindle.sys.shim.Shim;

/**
 * The errors that system calls give, with the numbers that they have on this machine. Any thread.
 */
public enum Errno {
  EPERM("operation not permitted"),
  ENOENT("no such file or directory"),
  EINTR("interrupted by a signal"),
  EIO("input or output error"),
  ENXIO("no such device or address"),
  EBADF("not an open descriptor"),
  EAGAIN("would have to wait"),
  ENOMEM("out of memory"),
  EACCES("permission denied"),
  EFAULT("bad memory address"),
  EEXIST("already exists"),
  ENODEV("no such device"),
  ENOTDIR("not a directory"),
  EISDIR("is a directory"),
  EINVAL("invalid argument"),
  ENFILE("the system has too many open files"),
  EMFILE("the process has too many open files"),
  ENOTTY("not supported by this kind of descriptor"),
  ENOSPC("no space left"),
  ESPIPE("cannot seek"),
  EROFS("read-only file system"),
  EPIPE("broken pipe"),
  ENAMETOOLONG("name too long"),
  ENOSYS("not supported by this kernel"),
  ELOOP("too many links to follow"),
  ENONET("not on the network"),
  EPROTO("protocol error"),
  ENOTSOCK("not a socket"),
  EDESTADDRREQ("no destination address"),
  EMSGSIZE("message too long"),
  EPROTOTYPE("wrong type of socket"),
  ENOPROTOOPT("no such option"),
  EPROTONOSUPPORT("protocol not supported"),
  EOPNOTSUPP("operation not supported"),
  EAFNOSUPPORT("address family not supported"),
  EADDRINUSE("address already in use"),
  EADDRNOTAVAIL("address not available on this host"),
  ENETDOWN("network is down"),
  ENETUNREACH("network is unreachable"),
  ECONNABORTED("connection aborted"),
  ECONNRESET("connection reset by peer"),
  ENOBUFS("no buffer space available"),
  EISCONN("already connected"),
  ENOTCONN("not connected"),
  ETOOMANYREFS("too many descriptors in flight"),
  ETIMEDOUT("timed out"),
  ECONNREFUSED("connection refused"),
  EHOSTDOWN("host is down"),
  EHOSTUNREACH("no route to host"),
  EALREADY("already in progress"),
  EINPROGRESS("in progress"),
  /** Any number that has no name here; {@link SysException#number} has it. */
  OTHER("unexpected error");

  private final String description;
  private final int number;

  Errno(String description) {
    this.description = description;
    this.number = name().equals("OTHER") ? 0 : Shim.constant(name());
  }

  /** Returns the error with this number, or {@link #OTHER}. */
  public static Errno of(int number) {
    for (Errno errno : values()) {
      if (errno.number == number) return errno;
    }
    return OTHER;
  }

  /** Returns the value of C's {@code errno}. */
  public int number() {
    return number;
  }

  /** Returns a few lower-case words, such as "connection refused". */
  public String description() {
    return description;
  }
}
