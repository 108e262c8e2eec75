package dev.spindle.tls;

import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import dev.spindle.loop.hook.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.Provider;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIMatcher;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * The certificates and settings of a TLS server or client, and its cache of sessions. Any number of
 * loops and threads may share one. There is nothing to close; the provider bounds the cache.
 */
public final class TlsContext {
  /** What SNI can carry: labels of letters, digits and hyphens, and no IP address (RFC 6066). */
  private static final Pattern HOST_NAME =
      Pattern.compile("(?![0-9.]+$)(?:(?!-)[A-Za-z0-9-]{1,63}(?<!-)(?:\\.|$))+");

  /**
   * With no matcher the JDK resumes a session under any name, which RFC 6066 forbids, and then
   * gives the old name as the one that was asked for.
   */
  private static final List<SNIMatcher> ANY_NAME = List.of(SNIHostName.createSNIMatcher("(?s).*"));

  final Duration handshakeTimeout;
  private final boolean server;
  private final List<Identity> identities;
  private final List<Path> authorities;
  private final Provider provider;
  private final String[] versions;
  private final String[] applicationProtocols;
  private final String @Nullable [] cipherSuites;
  private final boolean clientCertificateOptional;
  private byte[] digest = {};
  private volatile @Nullable SSLContext current;

  private TlsContext(Builder builder) throws GeneralSecurityException {
    server = builder.server;
    identities = List.copyOf(builder.identities);
    authorities = List.copyOf(builder.authorities);
    provider =
        builder.provider != null ? builder.provider : SSLContext.getInstance("TLS").getProvider();
    versions = builder.versions;
    applicationProtocols = builder.applicationProtocols;
    cipherSuites = builder.cipherSuites;
    clientCertificateOptional = builder.clientCertificateOptional;
    handshakeTimeout = builder.handshakeTimeout;
  }

  /**
   * Starts a server's context, with the identity to show when no other suits the name asked for.
   */
  public static Builder server(Identity identity) {
    return new Builder(true).identity(identity);
  }

  /** Starts a client's context. It trusts the JVM's authorities unless it is given others. */
  public static Builder client() {
    return new Builder(false);
  }

  /**
   * Reads the files again, and returns whether they had changed. New handshakes then use them, and
   * open connections are left alone. This blocks, so call it off the loop.
   *
   * @throws IOException if they cannot be used, which leaves the old ones in use
   */
  public synchronized boolean reload() throws IOException {
    List<Path> paths = new ArrayList<>(authorities);
    identities.forEach(identity -> paths.addAll(identity.files()));
    Snapshot files = new Snapshot(paths);
    try {
      byte[] latest = files.digest();
      if (Arrays.equals(latest, digest)) return false;
      List<Credential> credentials = new ArrayList<>();
      for (Identity identity : identities) {
        for (Credential each : identity.load(files)) credentials.add(each.nativeTo(provider));
      }
      // A new context has no sessions, so none is resumed on the word of a removed authority.
      SSLContext context = SSLContext.getInstance("TLS", provider);
      context.init(new KeyManager[] {new KeyChooser(credentials)}, trustManagers(files), null);
      current = context;
      digest = latest;
      return true;
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot set up TLS with " + provider.getName() + ": " + e, e);
    }
  }

  /**
   * Reloads at a fixed rate, on a worker, until the timer is cancelled or the loop closes. Files
   * that stay unusable are reported to the loop. Call this on that loop; one loop is enough.
   */
  public Timer reloadEvery(Loop loop, Duration period) {
    return loop.every(period, new Renewal(this, loop));
  }

  private TrustManager[] trustManagers(Snapshot files)
      throws GeneralSecurityException, IOException {
    // A server that asks for no certificate need not spend its start-up on the JVM's authorities.
    if (server && authorities.isEmpty()) return new TrustManager[0];
    KeyStore store = null;
    if (!authorities.isEmpty()) {
      store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      for (Path file : authorities) {
        for (X509Certificate each : new Pem(file, files.get(file)).certificates()) {
          store.setCertificateEntry(String.valueOf(store.size()), each);
        }
      }
    }
    TrustManagerFactory factory =
        provider.getService("TrustManagerFactory", "PKIX") != null
            ? TrustManagerFactory.getInstance("PKIX", provider)
            : TrustManagerFactory.getInstance("PKIX");
    factory.init(store);
    return factory.getTrustManagers();
  }

  boolean isServer() {
    return server;
  }

  boolean isNative() {
    return provider.getName().equals("Conscrypt");
  }

  /** Makes a client's engine if there is a server's name, and otherwise a server's. */
  SSLEngine newEngine(@Nullable String serverName, int port) {
    SSLContext context = Objects.requireNonNull(current);
    SSLParameters parameters = new SSLParameters(cipherSuites, versions);
    parameters.setApplicationProtocols(applicationProtocols);
    parameters.setUseCipherSuitesOrder(true);
    SSLEngine engine;
    if (serverName == null) {
      engine = context.createSSLEngine();
      if (!isNative()) parameters.setSNIMatchers(ANY_NAME);
      if (clientCertificateOptional) parameters.setWantClientAuth(true);
      else parameters.setNeedClientAuth(!authorities.isEmpty());
    } else {
      engine = context.createSSLEngine(serverName, port);
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      // Left to itself, the JDK sends no name that lacks a dot.
      if (HOST_NAME.matcher(serverName).matches()) {
        parameters.setServerNames(List.of(new SNIHostName(serverName)));
      }
    }
    engine.setUseClientMode(serverName != null);
    engine.setSSLParameters(parameters);
    return engine;
  }

  /** Collects the settings of a context. One thread at a time may use it. */
  public static final class Builder {
    private final boolean server;
    private final List<Identity> identities = new ArrayList<>();
    private final List<Path> authorities = new ArrayList<>();
    private @Nullable Provider provider;
    private String[] versions = {"TLSv1.3", "TLSv1.2"};
    private String[] applicationProtocols = {};
    private String @Nullable [] cipherSuites;
    private boolean clientCertificateOptional;
    private Duration handshakeTimeout = Duration.ofSeconds(10);

    private Builder(boolean server) {
      this.server = server;
    }

    /**
     * Adds a certificate. A server chooses by the name that the client asks for (SNI), and a client
     * by the issuers that the server accepts.
     */
    public Builder identity(Identity identity) {
      identities.add(Objects.requireNonNull(identity));
      return this;
    }

    /**
     * Adds the authorities in a PEM file. A client then trusts only those added, and a server
     * demands of each client a certificate from one of them.
     */
    public Builder trust(Path authoritiesPem) {
      authorities.add(Objects.requireNonNull(authoritiesPem));
      return this;
    }

    /** Lets in clients with no certificate. One that is shown must still be {@link #trust}ed. */
    public Builder clientCertificateOptional() {
      clientCertificateOptional = true;
      return this;
    }

    /** Sets the protocols for ALPN, the most wanted first: none. */
    public Builder applicationProtocols(String... names) {
      applicationProtocols = names.clone();
      return this;
    }

    /** Sets the versions: "TLSv1.3" and "TLSv1.2". */
    public Builder versions(String... names) {
      if (names.length == 0 || !List.of("TLSv1.3", "TLSv1.2").containsAll(List.of(names))) {
        throw new IllegalArgumentException(
            "the versions are TLSv1.3 and TLSv1.2, not " + List.of(names));
      }
      versions = names.clone();
      return this;
    }

    /** Sets the cipher suites by their standard names, the most wanted first: the provider's. */
    public Builder cipherSuites(String... names) {
      cipherSuites = names.clone();
      return this;
    }

    /** Sets the provider of engines: the JVM's first. */
    public Builder provider(Provider engines) {
      provider = Objects.requireNonNull(engines);
      return this;
    }

    /** Sets the time for a handshake, which for a client includes connecting: 10 s. */
    public Builder handshakeTimeout(Duration timeout) {
      handshakeTimeout = Duration.ofNanos(Settings.nanos("handshakeTimeout", timeout));
      return this;
    }

    /** Reads the files, which blocks, and returns the context. */
    public TlsContext build() throws IOException {
      if (clientCertificateOptional && (!server || authorities.isEmpty())) {
        throw new IllegalStateException("clientCertificateOptional is for a server with trust()");
      }
      TlsContext context;
      try {
        context = new TlsContext(this);
      } catch (GeneralSecurityException e) {
        throw new IOException("this JVM has no TLS provider", e);
      }
      context.reload();
      // A setting that the provider refuses should fail here, and not in each handshake.
      context.newEngine(server ? null : "localhost", 0).closeOutbound();
      return context;
    }
  }
}
