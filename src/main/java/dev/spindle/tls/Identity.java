package dev.spindle.tls;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.UnrecoverableKeyException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a certificate and its private key are kept. The files are read when a {@link TlsContext} is
 * built or reloaded. Immutable, so any thread may use it; there is nothing to close.
 */
public final class Identity {
  private final Path certificates;
  private final @Nullable Path key;
  private final char @Nullable [] password;

  private Identity(Path certificates, @Nullable Path key, char @Nullable [] password) {
    this.certificates = certificates;
    this.key = key;
    this.password = password == null ? null : password.clone();
  }

  /** Names PEM files of a certificate chain and its key. They may be the same file. */
  public static Identity pem(Path certificates, Path key) {
    return new Identity(certificates, key, null);
  }

  /** Names PEM files whose key may be encrypted, as PKCS#8. */
  public static Identity pem(Path certificates, Path key, char[] password) {
    return new Identity(certificates, key, password);
  }

  /** Names a PKCS#12 store. Every key in it is used, in the order of their aliases. */
  public static Identity pkcs12(Path store, char[] password) {
    return new Identity(store, null, password);
  }

  List<Path> files() {
    return key == null ? List.of(certificates) : List.of(certificates, key);
  }

  List<Credential> load(Snapshot files) throws IOException {
    if (key == null) return loadStore(files.get(certificates));
    Pem chain = new Pem(certificates, files.get(certificates));
    return List.of(new Pem(key, files.get(key)).keyFor(chain, password));
  }

  private List<Credential> loadStore(byte[] content) throws IOException {
    List<Credential> found = new ArrayList<>();
    try {
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(new ByteArrayInputStream(content), password);
      for (String alias : Collections.list(store.aliases()).stream().sorted().toList()) {
        if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)
            && store.getCertificateChain(alias) != null) {
          List<X509Certificate> chain =
              Arrays.stream(store.getCertificateChain(alias))
                  .map(X509Certificate.class::cast)
                  .toList();
          found.add(new Credential((PrivateKey) store.getKey(alias, password), chain));
        }
      }
    } catch (GeneralSecurityException | IOException e) {
      if (e instanceof UnrecoverableKeyException
          || e.getCause() instanceof UnrecoverableKeyException) {
        throw new IOException("the password for " + certificates + " is wrong or missing", e);
      }
      boolean pem = new String(content, StandardCharsets.ISO_8859_1).contains("-----BEGIN ");
      String why = pem ? "it is PEM, so give it as a certificate and a key" : e.toString();
      throw new IOException(certificates + " cannot be read as a PKCS#12 store: " + why, e);
    }
    if (found.isEmpty()) throw new IOException(certificates + " has no key with a certificate");
    for (Credential each : found) {
      if (!each.isMatched()) {
        throw new IOException(
            "a key in " + certificates + " does not match its certificate, " + each);
      }
    }
    return found;
  }
}
