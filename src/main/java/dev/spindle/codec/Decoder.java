package dev.spindle.codec;

import dev.spindle.buffer.Input;
import dev.spindle.net.CloseReason;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * Cuts messages from the front of an input. A decoder may remember how far it has looked, so each
 * serves one connection, on that connection's thread. It holds no bytes and needs no closing.
 *
 * @param <T> the type of a message
 */
@FunctionalInterface
public interface Decoder<T> {
  /**
   * Consumes and returns one message, or returns null if more must arrive first. Leave part of a
   * message unconsumed: that is how input that ends inside one is noticed.
   *
   * @throws ProtocolException if the bytes can never be a message, or the message is too long
   */
  @Nullable T decode(Input in) throws ProtocolException;

  /** Makes a message of the bytes left at the end of input, or returns null if they are not one. */
  default @Nullable T decodeLast(Input rest) throws ProtocolException {
    return null;
  }

  /**
   * Decodes on behalf of a connection, which any failure then names.
   *
   * @param ended whether no more input will come, so that part of a message is a failure
   * @return a message, or null if there is none yet or, once ended, none left
   */
  default @Nullable T next(Connection from, Input in, boolean ended) throws ConnectionException {
    try {
      T message = in.isEmpty() ? null : decode(in);
      if (message != null || !ended || in.isEmpty()) return message;
      message = decodeLast(in);
      if (message == null) throw ConnectionException.truncated(from, in.size());
      return message;
    } catch (ProtocolException e) {
      throw new ConnectionException(CloseReason.PROTOCOL, from, String.valueOf(e.getMessage()), e);
    }
  }

  /**
   * Takes messages on the loop's thread.
   *
   * @param <T> the type of a message
   */
  @FunctionalInterface
  interface Receiver<T> {
    /** Takes one message. If this throws, the connection fails. */
    void onMessage(Connection connection, T message) throws Exception;
  }

  /** Returns a handler that passes on each message. Extend {@link MessageHandler} to hear more. */
  default Handler handler(Receiver<? super T> receiver) {
    return new MessageHandler<T>(this) {
      @Override
      public void onMessage(Connection connection, T message) throws Exception {
        receiver.onMessage(connection, message);
      }
    };
  }

  /**
   * Returns a decoder of UTF-8 lines that end in LF or CRLF, which it leaves off. The last line
   * needs no ending. Malformed UTF-8 becomes U+FFFD.
   *
   * @param maxBytes the longest line, without its ending
   */
  static Decoder<String> lines(int maxBytes) {
    return new Lines(maxBytes);
  }

  /**
   * Returns a decoder of messages that each end in a delimiter, which it leaves off.
   *
   * @param delimiter 1 to 256 bytes
   * @param maxBytes the longest message, without its delimiter
   */
  static Decoder<byte[]> delimited(byte[] delimiter, int maxBytes) {
    return new Delimited(delimiter, maxBytes);
  }

  /**
   * Returns a decoder of messages that each follow their length, which does not count itself.
   *
   * @param prefixBytes the size of the length, an unsigned big-endian number of 1 to 8 bytes
   * @param maxBytes the longest message, without its prefix
   */
  static Decoder<byte[]> lengthPrefixed(int prefixBytes, int maxBytes) {
    return new LengthPrefixed(prefixBytes, maxBytes);
  }
}
