package dev.spindle.bench.peers;

import dev.spindle.buffer.Input;
import dev.spindle.codec.Decoder;
import dev.spindle.fiber.BlockingConnection;
import dev.spindle.fiber.Fibers;
import dev.spindle.loop.Loop;
import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.Handler;
import dev.spindle.net.Net;
import dev.spindle.sys.Address;
import dev.spindle.tls.Identity;
import dev.spindle.tls.Tls;
import dev.spindle.tls.TlsContext;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * Spindle's side of the matrix, with default options. The arguments are the interface (sys,
 * callbacks, fibers or thread), the transport (tcp, unix or tls), what is written (plain, bytes,
 * string, heap, direct, lines or transfer), a certificate file and a key file.
 */
final class SpindleEcho {
  private static final int BUFFER_BYTES = 256 * 1024;
  private static final byte[] NEWLINE = {'\n'};

  private SpindleEcho() {}

  public static void main(String[] args) throws IOException {
    boolean unix = args[1].equals("unix");
    Address address = unix ? Address.unix("@" + Listening.unixName()) : Address.loopback(0);
    if (args[0].equals("sys")) {
      new RawEcho().serve(address, !unix);
      return;
    }
    Callback<Connection> echo = style(args[0], args[2]);
    Callback<Connection> onAccept = echo;
    if (args[1].equals("tls")) {
      TlsContext tls = TlsContext.server(Identity.pem(Path.of(args[3]), Path.of(args[4]))).build();
      onAccept = c -> echo.accept(Tls.server(c, tls));
    }
    try (Loop loop = Loop.open()) {
      System.out.println("listening on " + Net.listen(loop, address, onAccept).address());
      loop.run();
    }
  }

  private static Callback<Connection> style(String style, String form) {
    return switch (style) {
      case "callbacks" -> {
        if (form.equals("lines")) yield c -> c.handle(lines().handler(SpindleEcho::writeLine));
        Handler handler = handler(form);
        yield c -> c.handle(handler);
      }
      case "fibers" -> c -> Fibers.serve(c, peer -> echo(peer, form));
      case "thread" -> c -> startThread(BlockingConnection.of(c), form);
      default -> throw new IllegalArgumentException("no interface is called " + style);
    };
  }

  private static Handler handler(String form) {
    return switch (form) {
      case "plain" -> Connection::write;
      case "bytes" -> (c, in) -> c.write(in.readBytes());
      case "string" -> (c, in) -> c.write(in.readString());
      case "heap" -> through(ByteBuffer.allocate(BUFFER_BYTES));
      case "direct" -> through(ByteBuffer.allocateDirect(BUFFER_BYTES));
      default -> throw new IllegalArgumentException("nothing is written as " + form);
    };
  }

  private static Handler through(ByteBuffer buffer) {
    return (c, in) -> {
      while (!in.isEmpty()) {
        in.read(buffer.clear());
        c.write(buffer.flip());
      }
    };
  }

  private static Decoder<byte[]> lines() {
    return Decoder.delimited(NEWLINE, Listening.MAX_LINE_BYTES);
  }

  private static void writeLine(Connection connection, byte[] line) {
    connection.write(line);
    connection.write(NEWLINE);
  }

  private static void echo(BlockingConnection peer, String form) throws IOException {
    if (form.equals("transfer")) {
      peer.transferTo(peer);
      return;
    }
    boolean lines = form.equals("lines");
    Decoder<byte[]> decoder = lines ? lines() : Input::readBytes;
    for (byte[] bytes; (bytes = peer.read(decoder)) != null; ) {
      peer.write(bytes);
      if (lines) peer.write(NEWLINE);
    }
  }

  private static void startThread(BlockingConnection peer, String form) {
    Runnable serve =
        () -> {
          try (peer) {
            echo(peer, form);
          } catch (IOException e) {
            System.err.println(e);
          }
        };
    new Thread(serve).start();
  }
}
