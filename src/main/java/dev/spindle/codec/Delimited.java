package dev.spindle.codec;

import dev.spindle.buffer.Input;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/** See {@link Decoder#delimited}. */
final class Delimited implements Decoder<byte[]> {
  private static final int MAX_DELIMITER_BYTES = 256;

  private final byte[] delimiter;
  private final Limit limit;

  /** The delimiter is known not to start before here. */
  private int scanned;

  Delimited(byte[] delimiter, int maxBytes) {
    if (delimiter.length < 1 || delimiter.length > MAX_DELIMITER_BYTES) {
      throw new IllegalArgumentException(
          "a delimiter takes 1 to " + MAX_DELIMITER_BYTES + " bytes, not " + delimiter.length);
    }
    this.delimiter = delimiter.clone();
    limit = new Limit("message", maxBytes);
  }

  @Override
  public byte @Nullable [] decode(Input in) throws ProtocolException {
    int starts = Math.min(in.size() - delimiter.length, limit.maxBytes()) + 1;
    for (int at; (at = in.indexOf(delimiter[0], scanned, starts)) >= 0; scanned = at + 1) {
      if (!matches(in, at)) continue;
      scanned = 0;
      byte[] message = in.readBytes(at);
      in.skip(delimiter.length);
      return message;
    }
    scanned = Math.max(starts, 0);
    limit.check(scanned);
    return null;
  }

  private boolean matches(Input in, int at) {
    for (int i = 1; i < delimiter.length; i++) {
      if (in.get(at + i) != delimiter[i]) return false;
    }
    return true;
  }
}
