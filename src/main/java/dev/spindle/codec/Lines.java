package dev.spindle.codec;

import dev.spindle.buffer.Input;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/** See {@link Decoder#lines}. */
final class Lines implements Decoder<String> {
  private final Limit limit;

  /** How many bytes are known to hold no LF, so that a line that trickles in is scanned once. */
  private int scanned;

  Lines(int maxBytes) {
    limit = new Limit("line", maxBytes);
  }

  @Override
  public @Nullable String decode(Input in) throws ProtocolException {
    int feed = in.indexOf((byte) '\n', scanned, limit.maxBytes() + 2);
    scanned = feed < 0 ? in.size() : 0;
    int end = feed < 0 ? in.size() : feed;
    int length = end > 0 && in.get(end - 1) == '\r' ? end - 1 : end;
    limit.check(length);
    if (feed < 0) return null;
    String line = in.readString(length);
    in.skip(feed + 1 - length);
    return line;
  }

  @Override
  public String decodeLast(Input rest) throws ProtocolException {
    limit.check(rest.size());
    scanned = 0;
    return rest.readString();
  }
}
