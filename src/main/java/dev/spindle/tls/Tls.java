package dev.spindle.tls;

import dev.spindle.net.Connection;
import dev.spindle.sys.Address;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * Puts TLS around a connection. The result is an ordinary {@link Connection}: it can be written to
 * at once, {@code onOpen} follows the handshake, and closing it closes the one under it, which must
 * not be used again. Call these methods on the connection's loop.
 */
public final class Tls {
  private Tls() {}

  /** Answers a client's handshake. Input that an earlier handler left unread is its start. */
  public static Connection server(Connection inner, TlsContext context) {
    if (!context.isServer()) {
      throw new IllegalArgumentException("a server needs a context from TlsContext.server");
    }
    return layer(inner, context, null);
  }

  /**
   * Starts a handshake, and verifies that the server's certificate is for the host name or IP
   * address given to {@code Net.connect}. Call it at once: a connection that is established knows
   * only the IP address.
   */
  public static Connection client(Connection inner, TlsContext context) {
    Address server = inner.remoteAddress();
    if (server.family() == Address.Family.UNIX) {
      throw new IllegalArgumentException(
          server + " has no host name to verify; give the name on the server's certificate");
    }
    return client(inner, context, server.host());
  }

  /** Starts a handshake, asking for and verifying this host name or IP address. */
  public static Connection client(Connection inner, TlsContext context, String serverName) {
    if (context.isServer()) {
      throw new IllegalArgumentException("a client needs a context from TlsContext.client");
    }
    String name =
        serverName.endsWith(".") ? serverName.substring(0, serverName.length() - 1) : serverName;
    if (name.isBlank()) throw new IllegalArgumentException("the server's name is empty");
    return layer(inner, context, name);
  }

  private static Connection layer(Connection inner, TlsContext context, @Nullable String name) {
    TlsTransport transport = new TlsTransport(inner);
    Connection outer = inner.layer(transport);
    transport.start(context, name);
    return outer;
  }

  /**
   * Returns the session: its version, its cipher suite and the peer's certificates.
   *
   * @throws IllegalStateException before the handshake is complete
   */
  public static SSLSession session(Connection connection) {
    return transportOf(connection).engine().getSession();
  }

  /** Returns the protocol that ALPN chose, or null if there is none or it is not yet chosen. */
  public static @Nullable String applicationProtocol(Connection connection) {
    return transportOf(connection).applicationProtocol();
  }

  /** Returns the host name that the client asked for with SNI, in lower case, or null. */
  public static @Nullable String serverName(Connection connection) {
    return KeyChooser.requestedName(session(connection));
  }

  private static TlsTransport transportOf(Connection connection) {
    connection.loop().checkThread();
    if (connection.transport() instanceof TlsTransport tls) return tls;
    throw new IllegalArgumentException("the " + connection + " is not a TLS connection");
  }
}
