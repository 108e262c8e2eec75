package dev.spindle.sys;

/** Turns what the shim returns, a result or {@code -errno}, into a value or an exception. */
final class Results {
  /** The result of a call that a signal cut short. */
  static final long INTERRUPTED = -Shim.constant("EINTR");

  /** The result of a call that would have had to wait. */
  static final long WOULD_BLOCK = -Shim.constant("EAGAIN");

  private Results() {}

  /** Returns a result that is not an error. The subject is turned into text only on failure. */
  static long check(long result, String call, String verb, Object subject) throws SysException {
    if (result < 0) throw new SysException(verb + " " + subject, call, (int) -result);
    return result;
  }

  /** Returns the result of a call on a descriptor, if it is not an error. */
  static long check(long result, String call, String verb, int fd) throws SysException {
    return result < 0 ? check(result, call, verb, "descriptor " + fd) : result;
  }

  /** Returns a count of bytes, or {@link Descriptors#AGAIN}. */
  static int count(long result, String call, String verb, int fd) throws SysException {
    return result == WOULD_BLOCK ? Descriptors.AGAIN : (int) check(result, call, verb, fd);
  }
}
