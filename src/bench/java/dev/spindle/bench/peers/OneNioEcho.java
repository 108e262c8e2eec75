package dev.spindle.bench.peers;

import java.io.IOException;
import java.nio.ByteBuffer;
import one.nio.mem.DirectMemory;
import one.nio.net.Session;
import one.nio.net.Socket;
import one.nio.server.Server;

/** Echo on one-nio, through one page-aligned native buffer. The argument is the port. */
final class OneNioEcho extends Session {
  private static final int BYTES = 256 * 1024;
  private static final int PAGE = 4096;
  private static final ByteBuffer BUFFER =
      ByteBuffer.allocateDirect(BYTES + PAGE).alignedSlice(PAGE);
  private static final long ADDRESS = DirectMemory.getAddress(BUFFER);

  private OneNioEcho(Socket socket) {
    super(socket);
  }

  public static void main(String[] args) throws IOException {
    new Server(OneNio.config(args[0])) {
      @Override
      public Session createSession(Socket socket) {
        return new OneNioEcho(socket);
      }
    }.start();
  }

  @Override
  protected void processRead(byte[] unused) throws IOException {
    int received = readRaw(ADDRESS, BYTES);
    int sent = received == 0 ? 0 : socket.writeRaw(ADDRESS, received, 0);
    if (sent == received) return;
    // The session reads no more until its queue has gone.
    byte[] rest = new byte[received - sent];
    BUFFER.get(sent, rest);
    write(rest, 0, rest.length);
  }
}
