package dev.spindle.tools;

import dev.spindle.tls.Identity;
import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that name this side's certificates, for servers and the client alike. */
final class TlsOptions {
  private static final String PASSWORD_VARIABLE = "SPINDLE_TLS_PASSWORD";

  @Option(
      names = "--tls-cert",
      paramLabel = "FILE",
      description = "Use TLS, and show this PEM certificate chain. Repeat it to choose by name.")
  List<Path> certificates = new ArrayList<>();

  @Option(
      names = "--tls-key",
      paramLabel = "FILE",
      description = "The PEM key of each --tls-cert. Default: in the certificate's file.")
  List<Path> keys = new ArrayList<>();

  @Option(
      names = "--tls-store",
      paramLabel = "FILE",
      description = "Use TLS, with the keys and certificates in a PKCS#12 store.")
  @Nullable Path store;

  @Option(
      names = "--tls-password-file",
      paramLabel = "FILE",
      description =
          "A file whose first line is the password of the store or key. Default: the environment"
              + " variable "
              + PASSWORD_VARIABLE
              + ".")
  @Nullable Path passwordFile;

  /** Returns what was named, which may be nothing. */
  List<Identity> identities() throws IOException {
    if (!keys.isEmpty() && keys.size() != certificates.size()) {
      throw new IllegalArgumentException("give one --tls-cert for each --tls-key");
    }
    if (passwordFile != null && certificates.isEmpty() && store == null) {
      throw new IllegalArgumentException("--tls-password-file needs --tls-cert or --tls-store");
    }
    String password = password();
    List<Identity> identities = new ArrayList<>();
    for (int i = 0; i < certificates.size(); i++) {
      Path chain = certificates.get(i);
      Path key = keys.isEmpty() ? chain : keys.get(i);
      identities.add(
          password == null
              ? Identity.pem(chain, key)
              : Identity.pem(chain, key, password.toCharArray()));
    }
    if (store != null) {
      identities.add(Identity.pkcs12(store, Objects.toString(password, "").toCharArray()));
    }
    return identities;
  }

  private @Nullable String password() throws IOException {
    if (passwordFile == null) return System.getenv(PASSWORD_VARIABLE);
    try (var in =
        new BufferedReader(new FileReader(passwordFile.toFile(), StandardCharsets.UTF_8))) {
      return Objects.toString(in.readLine(), "");
    } catch (IOException e) {
      throw new IOException("cannot read " + e.getMessage(), e);
    }
  }
}
