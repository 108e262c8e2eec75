package dev.spindle.http;

/**
 * Answers requests. It is called on the connection's loop, or on a fiber of that loop, so one that
 * several loops share runs on several threads. The server never closes it.
 */
@FunctionalInterface
public interface HttpHandler {
  /**
   * Takes a request whose head has arrived. The reply may be given now or later; the connection's
   * next request waits for it. If this throws, the exchange {@linkplain Exchange#fail fails}.
   */
  void handle(Exchange exchange) throws Exception;
}
