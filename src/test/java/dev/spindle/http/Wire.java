package dev.spindle.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.Map;
import java.util.TreeMap;

/** A client that sends exactly what it is given, and reads replies strictly. */
final class Wire implements AutoCloseable {
  record Answer(int status, Map<String, String> headers, byte[] body) {
    String text() {
      return new String(body, UTF_8);
    }
  }

  final Socket socket;
  final InputStream in;

  Wire(Address address) throws IOException {
    socket = Rig.connect(address);
    in = new BufferedInputStream(socket.getInputStream());
  }

  /** Reads replies that have already been recorded. */
  Wire(byte[] replies) {
    socket = null;
    in = new ByteArrayInputStream(replies);
  }

  /** Returns an HTTP/1.1 head for a method and a target. */
  static String head(String start, String... headers) {
    StringBuilder head = new StringBuilder(start).append(" HTTP/1.1\r\nHost: test\r\n");
    for (String header : headers) head.append(header).append("\r\n");
    return head.append("\r\n").toString();
  }

  Wire send(String text) throws IOException {
    return send(text.getBytes(UTF_8));
  }

  Wire send(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
    return this;
  }

  Answer ask(String start, String... headers) throws IOException {
    send(head(start, headers));
    return start.startsWith("HEAD") ? readHead() : read();
  }

  Answer readHead() throws IOException {
    String first = line();
    assertThat(first).matches("HTTP/1\\.1 \\d{3} .*");
    Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String line = line(); !line.isEmpty(); line = line()) {
      String[] parts = line.split(": ", 2);
      headers.merge(parts[0], parts[1], (a, b) -> a + ", " + b);
    }
    return new Answer(Integer.parseInt(first.substring(9, 12)), headers, new byte[0]);
  }

  Answer read() throws IOException {
    Answer head = readHead();
    if (head.status < 200 || head.status == 204 || head.status == 304) return head;
    return new Answer(head.status, head.headers, readBody(head));
  }

  byte[] readBody(Answer head) throws IOException {
    String length = head.headers.get("Content-Length");
    if (length != null) return exactly(Integer.parseInt(length));
    if (!head.headers.containsKey("Transfer-Encoding")) return in.readAllBytes();
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    for (int size = 1; size > 0; ) {
      size = Integer.parseInt(line(), 16);
      body.write(exactly(size));
      assertThat(line()).isEmpty();
    }
    return body.toByteArray();
  }

  private byte[] exactly(int count) throws IOException {
    byte[] bytes = in.readNBytes(count);
    if (bytes.length < count) throw new EOFException();
    return bytes;
  }

  private String line() throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int b; (b = in.read()) != '\r'; line.write(b)) {
      if (b < 0) throw new EOFException();
    }
    assertThat(in.read()).isEqualTo('\n');
    return line.toString(UTF_8);
  }

  void expectEnd() throws IOException {
    assertThat(in.read()).isEqualTo(-1);
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
