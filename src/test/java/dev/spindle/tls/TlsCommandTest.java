package dev.spindle.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Security;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLSocket;
import org.conscrypt.Conscrypt;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands' TLS options. */
class TlsCommandTest {
  /** The command line, with Conscrypt as the JVM's first provider. */
  static final class OnConscrypt {
    public static void main(String[] args) throws Exception {
      Security.insertProviderAt(Conscrypt.newProvider(), 1);
      Class.forName("dev.spindle.tools.Main")
          .getMethod("main", String[].class)
          .invoke(null, (Object) args);
    }
  }

  @BeforeAll
  static void makeFiles() throws Exception {
    Pki.local();
    Pki.other();
    Pki.shell(
        "openssl pkcs12 -export -in local.pem -inkey local.key -passout pass:secret -out tool.p12;"
            + "printf 'secret\\r\\n' > password");
  }

  /** Splits a command line, in which @NAME is a file of the tests' certificates. */
  private static String[] words(String line) {
    return List.of(line.split(" ")).stream()
        .map(word -> word.startsWith("@") ? Pki.file(word.substring(1)).toString() : word)
        .toArray(String[]::new);
  }

  private static Child onConscrypt(String line) throws Exception {
    var jar = Path.of(Conscrypt.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    String path = Child.TOOLS_JAR + ":target/test-classes:" + jar;
    return Child.java(
        words("-XX:-CheckJNICalls -cp " + path + " " + OnConscrypt.class.getName() + " " + line));
  }

  private static String shownBy(Address address) throws Exception {
    try (Socket raw = Rig.connect(address)) {
      SSLSocket socket =
          (SSLSocket) Pki.jdk("TLS").getSocketFactory().createSocket(raw, "localhost", 1, true);
      socket.getOutputStream().write('a');
      assertThat(socket.getInputStream().read()).isEqualTo('a');
      return socket.getSession().getPeerPrincipal().getName();
    }
  }

  private static void assertComplains(Child child, String message) throws Exception {
    try (child) {
      assertThat(child.exitCode()).isNotZero();
      assertThat(child.err()).startsWith("spindle: ").contains(message).hasLineCount(1);
    }
  }

  @Test
  void aServerPicksUpLinksThatWereMoved(@TempDir Path folder) throws Exception {
    Path live = Files.createSymbolicLink(folder.resolve("chain"), Pki.file("local.pem"));
    Path key = Files.createSymbolicLink(folder.resolve("key"), Pki.file("local.key"));
    try (Child echo =
        Child.tool(words("echo --listen 0 --tls-cert " + live + " --tls-key " + key))) {
      assertThat(shownBy(echo.address())).isEqualTo("CN=local");
      Pki.shell("ln -sf \"$PWD/other.pem\" " + live + "; ln -sf \"$PWD/other.key\" " + key);
      Await.until("it is renewed", () -> shownBy(echo.address()).equals("CN=other"));
    }
  }

  @Test
  void theClientAndAStoreOnConscryptVerifyEachOther() throws Exception {
    byte[] upload = Rig.randomBytes(2_000_000);
    try (Child echo =
        onConscrypt(
            "echo --listen 0 --tls-store @tool.p12 --tls-password-file @password"
                + " --tls-client-ca @root.crt")) {
      String client =
          "client --tls --tls-ca @root.crt --tls-cert @other.pem --tls-key @other.key --to "
              + echo.address();
      try (Child trusting = Child.tool(words(client))) {
        trusting.input(upload).succeed();
        assertThat(trusting.outBytes()).isEqualTo(upload);
      }
      assertComplains(onConscrypt(client + " --tls-name wrong.test"), "handshake failed");
    }
  }

  @Test
  void aFiberEchoesOverTls() throws Exception {
    byte[] upload = Rig.randomBytes(2_000_000);
    String serve = "echo --style fiber --listen 0 --tls-cert @local.pem --tls-key @local.key";
    try (Child echo = Child.tool(words(serve));
        Child client = Child.tool(words("client --tls-ca @root.crt --to " + echo.address()))) {
      client.input(upload).succeed();
      assertThat(client.outBytes()).isEqualTo(upload);
    }
  }

  @Test
  void theClientTalksToOpenssl() throws Exception {
    String serve = "s_server -accept 127.0.0.1:0 -rev -cert @local.crt -cert_chain @middle.crt";
    try (Child openssl = Child.program("openssl", words(serve + " -key @local.key"))) {
      String to = "localhost:" + openssl.awaitOutput("ACCEPT .*:(\\d+)\n").group(1);
      try (Child client = Child.tool(words("client --tls --tls-ca @root.crt --to " + to))) {
        assertThat(client.input("abc\n".getBytes(UTF_8)).succeed()).isEqualTo("cba\n");
      }
      assertComplains(Child.tool("client", "--tls", "--to", to), "handshake failed");
    }
  }

  @Test
  void thePasswordMayBeInTheEnvironment() throws Exception {
    List<String> command = Child.toolCommand(words("echo --listen 0 --tls-store @tool.p12"));
    try (Child echo = new Child(Map.of("SPINDLE_TLS_PASSWORD", "secret"), command)) {
      assertThat(shownBy(echo.address())).isEqualTo("CN=local");
    }
    assertComplains(new Child(Map.of(), command), "password");
  }

  @Test
  void aKeyAloneIsNotTakenForPlainText() throws Exception {
    assertComplains(Child.tool(words("echo --listen 0 --tls-key @local.key")), "--tls-cert");
  }

  @Test
  void theExampleServes() throws Exception {
    try (Child example =
        Child.java(words("dev.spindle.tools.examples.TlsEchoServer 0 @local.pem @local.key"))) {
      assertThat(shownBy(example.address())).isEqualTo("CN=local");
    }
  }
}
