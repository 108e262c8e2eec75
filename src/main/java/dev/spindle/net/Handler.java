package dev.spindle.net;

import dev.spindle.buffer.Input;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Connection} calls. Every call is on the loop's thread, and none is made from inside
 * one of the user's own calls. A method that throws {@linkplain Connection#fail fails} its
 * connection and nothing else.
 */
@FunctionalInterface
public interface Handler {
  /**
   * Takes bytes. This is called again for as long as it consumes some and more remain, so it may
   * take one message at a time. What it leaves is offered again when more has arrived.
   *
   * @param in never empty, and lent for this call only
   */
  void onData(Connection connection, Input in) throws Exception;

  /** The connection is established. This comes first, and only to its first handler. */
  default void onOpen(Connection connection) throws Exception {}

  /**
   * The peer will send no more; output is still open. By default this calls {@link
   * Connection#closeWhenAnswered}, or fails the connection if part of a message is left.
   *
   * @param rest what {@link #onData} left unread, lent for this call only
   */
  default void onEnd(Connection connection, Input rest) throws Exception {
    if (rest.isEmpty()) {
      connection.closeWhenAnswered();
    } else {
      connection.fail(ConnectionException.truncated(connection, rest.size()));
    }
  }

  /** Output that was {@linkplain Connection#isWritable too full} has room again. */
  default void onDrain(Connection connection) throws Exception {}

  /**
   * Output is lost, because the peer reset or the network failed. {@link #onClose} follows once the
   * input that came before has been taken, so a handler that has paused should resume or abort.
   */
  default void onBroken(Connection connection, ConnectionException failure) throws Exception {}

  /** The listener is {@linkplain Listener#shutdown shutting down}: finish, and close soon. */
  default void onShutdown(Connection connection) throws Exception {}

  /**
   * The last call, made exactly once. A handler that is set after it hears it too. By default it
   * {@linkplain Connection#report reports} a failure that an operator should know of.
   *
   * @param failure null after a clean close
   */
  default void onClose(Connection connection, @Nullable ConnectionException failure) {
    if (failure != null) connection.report(failure);
  }
}
