package dev.spindle.fiber;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** The java.io views of a {@link BlockingConnection}. They hold no bytes of their own. */
final class Streams {
  private Streams() {}

  static final class In extends InputStream {
    private final BlockingConnection connection;

    In(BlockingConnection connection) {
      this.connection = connection;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return connection.read(one) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      return connection.read(into, offset, length);
    }

    @Override
    public int available() throws IOException {
      return connection.link.reading.available();
    }

    @Override
    public void close() {
      connection.close();
    }
  }

  static final class Out extends OutputStream {
    private final BlockingConnection connection;

    Out(BlockingConnection connection) {
      this.connection = connection;
    }

    @Override
    public void write(int value) throws IOException {
      connection.write(new byte[] {(byte) value});
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      connection.write(bytes, offset, length);
    }

    @Override
    public void close() {
      connection.close();
    }
  }
}
