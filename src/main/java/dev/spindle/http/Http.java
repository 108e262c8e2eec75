package dev.spindle.http;

import dev.spindle.net.Connection;
import java.util.Objects;

/**
 * Serves HTTP/1.1 on a connection of any kind. Call these on the connection's loop. The server
 * becomes the connection's handler and closes it; {@link HttpLimits} bounds it.
 */
public final class Http {
  private Http() {}

  /** Serves with the default limits. The handler is a callback, and must not block. */
  public static void serve(Connection connection, HttpHandler handler) {
    serve(connection, HttpLimits.DEFAULT, handler);
  }

  /** Serves with a handler that is a callback, and must not block. */
  public static void serve(Connection connection, HttpLimits limits, HttpHandler handler) {
    connection.handle(new Session(connection, limits, Objects.requireNonNull(handler), false));
  }

  /** Serves with the default limits. The handler runs on the connection's fiber, and may block. */
  public static void serveOnFiber(Connection connection, HttpHandler handler) {
    serveOnFiber(connection, HttpLimits.DEFAULT, handler);
  }

  /** Serves with a handler that runs on the connection's fiber, and may block. */
  public static void serveOnFiber(Connection connection, HttpLimits limits, HttpHandler handler) {
    connection.handle(new Session(connection, limits, Objects.requireNonNull(handler), true));
  }
}
