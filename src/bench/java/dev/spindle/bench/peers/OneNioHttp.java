package dev.spindle.bench.peers;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import one.nio.http.HttpServer;
import one.nio.http.HttpSession;
import one.nio.http.Request;
import one.nio.http.Response;
import one.nio.net.Session;
import one.nio.net.Socket;

/** The {@link Site} on one-nio. The arguments are the port and the folder of files. */
final class OneNioHttp extends HttpServer {
  private final Path files;
  private byte[] date = {};
  private String dateHeader = "";

  private OneNioHttp(String port, Path files) throws IOException {
    super(OneNio.config(port));
    this.files = files;
  }

  public static void main(String[] args) throws IOException {
    Site.startClock();
    new OneNioHttp(args[0], Path.of(args[1])).start();
  }

  @Override
  public HttpSession createSession(Socket socket) {
    return new Batching(socket, this);
  }

  @Override
  public void handleRequest(Request request, HttpSession session) throws IOException {
    String target = request.getURI();
    if (target.equals(Site.PLAINTEXT)) {
      Response response = dated(Response.ok(Site.GREETING));
      response.addHeader("Content-Type: text/plain");
      session.sendResponse(response);
    } else if (target.startsWith(Site.FILES)) {
      FileBody body = new FileBody(files.resolve(target.substring(Site.FILES.length())));
      Response response = dated(new Response(Response.OK));
      response.addHeader("Content-Length: " + body.remaining());
      session.sendResponse(response);
      ((Batching) session).flush();
      session.write(body);
    } else {
      session.sendResponse(dated(Response.ok(request.getBody())));
    }
  }

  @SuppressWarnings("ReferenceEquality") // Each second has an array of its own.
  private Response dated(Response response) {
    if (date != Site.date()) {
      date = Site.date();
      dateHeader = "Date: " + new String(date, US_ASCII);
    }
    response.addHeader(dateHeader);
    return response;
  }

  /** Sends the responses to one read together, where one-nio would send each by itself. */
  private static final class Batching extends HttpSession {
    private static final ByteBuffer BATCH = ByteBuffer.allocate(16 * 1024);

    Batching(Socket socket, HttpServer server) {
      super(socket, server);
    }

    @Override
    protected int getMaxRequestBodyLength() {
      return 16 << 20;
    }

    @Override
    protected void processRead(byte[] buffer) throws IOException {
      BATCH.clear();
      super.processRead(buffer);
      flush();
    }

    @Override
    protected void writeResponse(Response response, boolean includeBody) throws IOException {
      byte[] bytes = response.toBytes(includeBody);
      if (bytes.length <= BATCH.remaining()) {
        BATCH.put(bytes);
      } else {
        flush();
        write(bytes, 0, bytes.length);
      }
    }

    void flush() throws IOException {
      int size = BATCH.position();
      BATCH.clear();
      if (size == 0) return;
      int sent = queueHead == null ? socket.write(BATCH.array(), 0, size) : 0;
      if (sent < size) write(Arrays.copyOfRange(BATCH.array(), sent, size), 0, size - sent);
    }
  }

  /** A file that goes by sendfile. */
  private static final class FileBody extends Session.QueueItem {
    private final RandomAccessFile file;
    private final long length;
    private long sent;

    FileBody(Path path) throws IOException {
      file = new RandomAccessFile(path.toFile(), "r");
      length = file.length();
    }

    @Override
    public int remaining() {
      return (int) (length - sent);
    }

    @Override
    public int write(Socket socket) throws IOException {
      int moved = (int) socket.sendFile(file, sent, length - sent);
      sent += moved;
      return moved;
    }

    @Override
    public void release() {
      try {
        file.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
