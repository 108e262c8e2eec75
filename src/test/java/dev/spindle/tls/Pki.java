package dev.spindle.tls;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.spindle.support.Child;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.Provider;
import java.security.Security;
import java.security.cert.CertificateFactory;
import java.util.HashSet;
import java.util.Set;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.conscrypt.Conscrypt;

/** Certificates that openssl makes once for each run: a root, an intermediate, and leaves. */
public final class Pki {
  static final String P256 = "ec -pkeyopt ec_paramgen_curve:P-256";
  private static final Provider CONSCRYPT = Conscrypt.newProvider();
  private static final Set<String> MADE = new HashSet<>();
  private static final Path FOLDER = folder();

  private Pki() {}

  private static Path folder() {
    try {
      return Files.createTempDirectory(Path.of("target").toAbsolutePath(), "pki");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Provider provider(String name) {
    if (!name.equals("Conscrypt")) return Security.getProvider(name);
    // It draws a warning with a stack trace for every record, which takes minutes to print.
    assumeFalse(
        ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-Xcheck:jni"),
        "tests tagged conscrypt need a JVM without -Xcheck:jni");
    return CONSCRYPT;
  }

  public static Path file(String name) {
    return FOLDER.resolve(name);
  }

  /** Runs a shell script in the folder of certificates. */
  static void shell(String script) throws Exception {
    Child.find("openssl");
    try (Child shell = Child.program("sh", "-ec", "cd \"$0\"; " + script, FOLDER.toString())) {
      shell.succeed();
    }
  }

  private static void issue(String name, String key, String more) throws Exception {
    shell(
        "openssl req -x509 -nodes -days 2 -newkey %2$s -subj /CN=%1$s -keyout %1$s.key -out %1$s.crt %3$s"
            .formatted(name, key, more));
  }

  static synchronized Path root() throws Exception {
    if (!MADE.contains("root")) {
      issue("root", P256, "");
      issue("middle", P256, "-CA root.crt -CAkey root.key");
      MADE.add("root");
    }
    return file("root.crt");
  }

  /** Makes NAME.key, NAME.crt, and NAME.pem with the chain. */
  static synchronized Identity leaf(String name, String key, String names) throws Exception {
    root();
    if (MADE.add(name)) {
      String extensions = " -addext basicConstraints=CA:FALSE -addext 'subjectAltName=" + names;
      issue(name, key, "-CA middle.crt -CAkey middle.key" + extensions + "'");
      shell("cat %1$s.crt middle.crt > %1$s.pem".formatted(name));
    }
    return Identity.pem(file(name + ".pem"), file(name + ".key"));
  }

  public static Identity local() throws Exception {
    return leaf("local", P256, "DNS:localhost,IP:127.0.0.1");
  }

  static Identity other() throws Exception {
    return leaf("other", P256, "DNS:other.test");
  }

  static synchronized Identity stranger() throws Exception {
    if (MADE.add("stranger")) issue("stranger", P256, "-addext subjectAltName=IP:127.0.0.1");
    return Identity.pem(file("stranger.crt"), file("stranger.key"));
  }

  public static TlsContext.Builder server(String provider) throws Exception {
    return TlsContext.server(local()).provider(provider(provider));
  }

  public static TlsContext.Builder client(String provider) throws Exception {
    return TlsContext.client().trust(root()).provider(provider(provider));
  }

  /** Returns a context for the JDK's own sockets and engines, which trusts the root. */
  public static SSLContext jdk(String version) throws Exception {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    try (InputStream in = Files.newInputStream(root())) {
      store.setCertificateEntry(
          "root", CertificateFactory.getInstance("X.509").generateCertificate(in));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext context = SSLContext.getInstance(version);
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }
}
