package dev.spindle.tools;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import dev.spindle.tls.Identity;
import dev.spindle.tls.Tls;
import dev.spindle.tls.TlsContext;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "client",
    description = "Copy standard input to a server, and its replies to standard output.")
final class ClientCommand implements Callable<Integer>, Handler {
  @Option(
      names = "--to",
      required = true,
      paramLabel = "ADDRESS",
      description = "HOST:PORT, [IPV6]:PORT, unix:PATH or unix:@NAME.")
  Address to = Address.loopback(0);

  @Option(names = "--tls", description = "Use TLS, and verify the server. Any --tls-* implies it.")
  boolean tls;

  @Option(
      names = "--tls-ca",
      paramLabel = "FILE",
      description = "Trust the authorities in this PEM file. Default: the JVM's.")
  @Nullable Path authorities;

  @Option(
      names = "--tls-name",
      paramLabel = "HOST",
      description = "The name to ask for and verify. Default: the host in --to.")
  @Nullable String serverName;

  @Mixin TlsOptions own = new TlsOptions();

  // Unlike System.out, this throws when the reader has gone.
  private final OutputStream out = new FileOutputStream(FileDescriptor.out);
  private final byte[] sending = new byte[64 * 1024];
  private final byte[] receiving = new byte[64 * 1024];
  private boolean reading;
  private @Nullable IOException failure;

  @Override
  public Integer call() throws IOException {
    TlsContext context = tlsContext();
    try (Loop loop = Loop.open()) {
      // The server waits for as long as a person or a pager leaves our output unread.
      Connection server = Net.connect(loop, to, Options.DEFAULT.stallTimeout(Options.NEVER));
      if (context != null) {
        server = Tls.client(server, context, serverName == null ? to.host() : serverName);
      }
      server.handle(this);
      loop.run();
    }
    if (failure != null) throw failure;
    return 0;
  }

  private @Nullable TlsContext tlsContext() throws IOException {
    List<Identity> identities = own.identities();
    if (!tls && authorities == null && serverName == null && identities.isEmpty()) return null;
    if (serverName == null && to.family() == Address.Family.UNIX) {
      throw new IllegalArgumentException(to + " has no host name to verify; give --tls-name");
    }
    TlsContext.Builder builder = TlsContext.client();
    identities.forEach(builder::identity);
    if (authorities != null) builder.trust(authorities);
    return builder.build();
  }

  @Override
  public void onOpen(Connection server) {
    sendMore(server);
  }

  @Override
  public void onDrain(Connection server) {
    sendMore(server);
  }

  /** Standard input may be a regular file, which epoll does not take, so a worker reads it. */
  private void sendMore(Connection server) {
    if (reading || !server.isWritable()) return;
    reading = true;
    server
        .loop()
        .offload(
            () -> System.in.read(sending),
            (count, problem) -> {
              reading = false;
              if (count == null) {
                giveUp(server, "cannot read standard input: " + problem);
              } else if (count < 0) {
                server.end();
              } else {
                server.write(sending, 0, count);
                sendMore(server);
              }
            });
  }

  @Override
  public void onData(Connection server, Input in) {
    try {
      out.write(receiving, 0, in.read(receiving, 0, receiving.length));
    } catch (IOException e) {
      giveUp(server, "cannot write to standard output: " + e.getMessage());
    }
  }

  /** A server that has ended may still be reading a file or a pipe. A person is done. */
  @Override
  public void onEnd(Connection server, Input rest) throws IOException {
    String source = Files.readSymbolicLink(Path.of("/proc/self/fd/0")).toString();
    if (source.startsWith("/dev/pts/") || source.startsWith("/dev/tty")) server.close();
  }

  private void giveUp(Connection server, String why) {
    if (!server.isOpen()) return;
    failure = new IOException(why);
    server.abort();
  }

  @Override
  public void onClose(Connection server, @Nullable ConnectionException cause) {
    if (failure == null) failure = cause;
    server.loop().stop();
  }
}
