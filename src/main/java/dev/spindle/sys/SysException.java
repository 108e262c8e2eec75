package dev.spindle.sys;

import java.io.IOException;

/**
 * A system call failed. The message says what was tried, on what, and why it failed: {@code cannot
 * bind to 127.0.0.1:7000: address already in use (bind: EADDRINUSE)}. Any thread.
 */
public final class SysException extends IOException {
  private static final long serialVersionUID = 1;

  private final String call;
  private final int number;

  /**
   * Describes a failure.
   *
   * @param attempt what follows "cannot", such as "bind to 127.0.0.1:7000"
   * @param call the system call
   * @param number its errno
   */
  public SysException(String attempt, String call, int number) {
    super("cannot " + attempt + ": " + explain(call, number));
    this.call = call;
    this.number = number;
  }

  private static String explain(String call, int number) {
    Errno errno = Errno.of(number);
    String name = errno == Errno.OTHER ? "errno " + number : errno.name();
    return errno.description() + " (" + call + ": " + name + ")" + advice(call, errno);
  }

  private static String advice(String call, Errno errno) {
    return switch (errno) {
      case EADDRINUSE -> "; `ss -lnp` shows the owner";
      case EMFILE -> "; raise the limit with `ulimit -n`";
      case EAFNOSUPPORT -> "; is IPv6 turned off?";
      case ENOSPC -> call.equals("epoll_ctl") ? "; raise fs.epoll.max_user_watches" : "";
      case EPERM -> call.equals("epoll_ctl") ? "; epoll does not take regular files" : "";
      default -> "";
    };
  }

  /** Returns the name of the system call. */
  public String call() {
    return call;
  }

  /** Returns the error. */
  public Errno errno() {
    return Errno.of(number);
  }

  /** Returns the error's number. */
  public int number() {
    return number;
  }

  /** Returns the same failure, told as part of a larger attempt such as "listen on ADDRESS". */
  public SysException during(String attempt) {
    SysException retold = new SysException(attempt, call, number);
    retold.setStackTrace(getStackTrace());
    return retold;
  }
}
