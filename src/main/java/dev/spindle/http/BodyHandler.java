package dev.spindle.http;

import dev.spindle.buffer.Input;

/**
 * Takes a request's body piece by piece, on the loop's thread. A write that overfills a connection
 * holds back the next piece. If a method throws, the exchange {@linkplain Exchange#fail fails}.
 */
@FunctionalInterface
public interface BodyHandler {
  /**
   * Takes a piece, and must consume all of it.
   *
   * @param piece never empty, and lent for this call only
   */
  void onData(Input piece) throws Exception;
}
