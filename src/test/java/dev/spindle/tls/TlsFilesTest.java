package dev.spindle.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.net.Connection;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Certificates and keys as openssl writes them. */
class TlsFilesTest {
  private static final char[] PASSWORD = "secret".toCharArray();

  @BeforeAll
  static void makeFiles() throws Exception {
    Pki.local();
    Pki.other();
    Pki.leaf("rsa", "rsa:2048", "DNS:rsa.example.test");
    Pki.leaf("ed", "ed25519", "DNS:localhost");
    Pki.leaf("p384", "ec -pkeyopt ec_paramgen_curve:P-384", "DNS:localhost");
    Pki.shell(
        """
        openssl rsa -in rsa.key -traditional -out pkcs1.key
        openssl ec -in p384.key -out sec1.key
        (openssl ecparam -name prime256v1; openssl ec -in local.key) > parameters.key
        cat local.key local.pem | sed 's/$/\\r/' > crlf.pem
        cat middle.crt local.crt local.key > reversed.pem
        openssl pkcs8 -topk8 -in local.key -passout pass:secret -out aes.key
        openssl ec -in local.key -aes128 -passout pass:secret -out old.key
        openssl pkcs8 -topk8 -v2 des3 -in local.key -passout pass:secret -out des.key
        openssl pkcs12 -export -in local.pem -inkey local.key -passout pass:secret -out local.p12
        openssl pkcs12 -in local.p12 -passin pass:secret -nodes -out bags.pem
        head -n 3 local.pem > short.pem
        sed 3d local.pem > damaged.pem
        openssl x509 -in local.crt -outform der -out local.der
        """);
  }

  private static void assertServes(Identity identity, String name) throws Exception {
    TlsContext context = TlsContext.server(identity).build();
    try (Rig rig = new Rig()) {
      Address address = rig.listen(c -> Tls.server(c, context).handle(Connection::write)).address();
      try (Socket raw = Rig.connect(address)) {
        SSLSocket socket =
            (SSLSocket) Pki.jdk("TLS").getSocketFactory().createSocket(raw, "localhost", 1, true);
        socket.startHandshake();
        assertThat(socket.getSession().getPeerPrincipal().getName()).isEqualTo("CN=" + name);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "rsa.pem, rsa.key, rsa",
    "rsa.pem, pkcs1.key, rsa",
    "p384.pem, sec1.key, p384",
    "local.pem, parameters.key, local",
    "ed.pem, ed.key, ed",
    "crlf.pem, crlf.pem, local",
    "reversed.pem, reversed.pem, local",
    "bags.pem, bags.pem, local",
    "local.pem, aes.key, local"
  })
  void aUsualFormServes(String chain, String key, String name) throws Exception {
    assertServes(Identity.pem(Pki.file(chain), Pki.file(key), PASSWORD), name);
  }

  @Test
  void whatIsEncryptedServesWithItsPasswordOnly() throws Exception {
    Path store = Pki.file("local.p12");
    assertServes(Identity.pkcs12(store, PASSWORD), "local");
    assertRefused(Identity.pkcs12(store, new char[] {'x'}), "is wrong");
    assertRefused(Identity.pkcs12(Pki.file("local.pem"), PASSWORD), "PKCS#12 store: it is PEM");
    assertRefused(Identity.pem(Pki.file("local.pem"), Pki.file("des.key"), PASSWORD), "pkcs8");
    assertRefused(
        Identity.pem(Pki.file("local.pem"), Pki.file("aes.key"), new char[] {'x'}), "is wrong");
  }

  @ParameterizedTest
  @CsvSource({
    "local.pem, other.key, does not match",
    "local.pem, pkcs1.key, does not match",
    "local.pem, sec1.key, does not match",
    "rsa.pem, ed.key, does not match",
    "local.pem, aes.key, no password was given",
    "local.pem, old.key, openssl pkcs8",
    "local.key, local.pem, has no CERTIFICATE block: it has PRIVATE KEY",
    "local.pem, local.pem, has no PRIVATE KEY block",
    "short.pem, local.key, cut short",
    "damaged.pem, local.key, is damaged",
    "local.der, local.key, it is not PEM",
    "absent.pem, local.key, absent.pem (No such file"
  })
  void aMistakeIsNamed(String chain, String key, String message) {
    assertRefused(Identity.pem(Pki.file(chain), Pki.file(key)), message);
  }

  private static void assertRefused(Identity identity, String message) {
    assertThatThrownBy(() -> TlsContext.server(identity).build())
        .isInstanceOf(IOException.class)
        .hasMessageContaining(message);
  }
}
