package dev.spindle.codec;

import dev.spindle.buffer.Input;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * See {@link Decoder#lengthPrefixed}. Nothing is allocated for a message until all of it is here.
 */
final class LengthPrefixed implements Decoder<byte[]> {
  private final int prefixBytes;
  private final Limit limit;

  LengthPrefixed(int prefixBytes, int maxBytes) {
    if (prefixBytes < 1 || prefixBytes > Long.BYTES) {
      throw new IllegalArgumentException("a length takes 1 to 8 bytes, not " + prefixBytes);
    }
    this.prefixBytes = prefixBytes;
    limit = new Limit("message", maxBytes);
  }

  @Override
  public byte @Nullable [] decode(Input in) throws ProtocolException {
    if (in.size() < prefixBytes) return null;
    long length = 0;
    for (int i = 0; i < prefixBytes; i++) length = length << Byte.SIZE | (in.get(i) & 0xff);
    limit.check(length);
    if (in.size() - prefixBytes < length) return null;
    in.skip(prefixBytes);
    return in.readBytes((int) length);
  }
}
