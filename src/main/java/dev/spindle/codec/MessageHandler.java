package dev.spindle.codec;

import dev.spindle.buffer.Input;
import dev.spindle.net.Connection;
import dev.spindle.net.Handler;

/**
 * A handler of whole messages, for one connection, on its loop's thread. A pause, a suspension or a
 * change of handler takes effect between two messages. It holds nothing to close.
 *
 * @param <T> the type of a message
 */
public abstract class MessageHandler<T> implements Handler, Decoder.Receiver<T> {
  private final Decoder<? extends T> decoder;

  /** Makes a handler around a decoder that serves no other. */
  protected MessageHandler(Decoder<? extends T> decoder) {
    this.decoder = decoder;
  }

  @Override
  public final void onData(Connection connection, Input in) throws Exception {
    T message = decoder.next(connection, in, false);
    if (message != null) onMessage(connection, message);
  }

  @Override
  public final void onEnd(Connection connection, Input rest) throws Exception {
    T last = decoder.next(connection, rest, true);
    if (last != null) onMessage(connection, last);
    onEnd(connection);
  }

  /** The peer has sent its last message. By default, {@link Connection#closeWhenAnswered}. */
  protected void onEnd(Connection connection) throws Exception {
    connection.closeWhenAnswered();
  }
}
