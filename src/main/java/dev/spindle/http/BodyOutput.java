package dev.spindle.http;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;

/**
 * A reply's body for the handler's fiber. Closing it does nothing: try-with-resources closes it on
 * a failure too, and the client must not take that reply for complete.
 */
final class BodyOutput extends OutputStream {
  private static final int SLICE_BYTES = 256 * 1024;

  final Exchange exchange;

  BodyOutput(Exchange exchange) {
    this.exchange = exchange;
  }

  @Override
  public void write(int b) throws IOException {
    write(new byte[] {(byte) b});
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    for (int done = 0, slice; done < length; done += slice) {
      slice = Math.min(length - done, SLICE_BYTES);
      if (!exchange.write(bytes, offset + done, slice)) {
        exchange.checkNotAborted();
        throw new IOException("the " + exchange.connection() + " has closed");
      }
    }
  }
}
