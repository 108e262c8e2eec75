package dev.spindle.codec;

import java.net.ProtocolException;

/** The bound on the size of a decoder's messages. */
record Limit(String noun, int maxBytes) {
  /** The most that a connection can hold unread. */
  private static final int LARGEST = 1 << 29;

  Limit {
    if (maxBytes < 1) {
      throw new IllegalArgumentException("maxBytes must be positive, not " + maxBytes);
    }
    maxBytes = Math.min(maxBytes, LARGEST);
  }

  /** Throws if a message is known to have more than the limit. The length is unsigned. */
  void check(long length) throws ProtocolException {
    if (length < 0 || length > maxBytes) {
      throw new ProtocolException(
          "a " + noun + " is longer than the limit of " + maxBytes + " bytes");
    }
  }
}
