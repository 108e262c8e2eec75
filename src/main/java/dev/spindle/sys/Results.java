package dev.spindle.sys;

import dev.spindle.sys.shim.Shim;

/** Turns what the shim returns, a result or {@code -errno}, into a value or an exception. */
final class Results {
  /** The result of a call that a signal cut short. */
  static final long INTERRUPTED = -Shim.constant("EINTR");

  /** The result of a call that would have had to wait. */
  static final long WOULD_BLOCK = -Shim.constant("EAGAIN");

  /** Whether calls go to the {@link Trace}. */
  static final boolean TRACED = Boolean.getBoolean("spindle.trace");

  private Results() {}

  /** Returns a result that is not an error. The subject is turned into text only on failure. */
  static long check(long result, String call, String verb, Object subject) throws SysException {
    if (TRACED) Trace.call(call, subject, result);
    return checkTraced(result, call, verb, subject);
  }

  /** Does as {@code check} for a call that has traced itself, with more to tell. */
  static long checkTraced(long result, String call, String verb, Object subject)
      throws SysException {
    if (result < 0) throw new SysException(verb + " " + subject, call, (int) -result);
    return result;
  }

  /** Returns the result of a call on a descriptor, if it is not an error. */
  static long check(long result, String call, String verb, int fd) throws SysException {
    if (TRACED) Trace.call(call, fd, result);
    return checkTraced(result, call, verb, fd);
  }

  static long checkTraced(long result, String call, String verb, int fd) throws SysException {
    return result < 0 ? checkTraced(result, call, verb, "descriptor " + fd) : result;
  }

  /** Returns a count of bytes, or {@link Descriptors#AGAIN}. */
  static int count(long result, String call, String verb, int fd) throws SysException {
    if (TRACED) Trace.call(call, fd, result);
    return result == WOULD_BLOCK ? Descriptors.AGAIN : (int) checkTraced(result, call, verb, fd);
  }
}
