package dev.spindle.http;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.security.auth.module.UnixSystem;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The http command, with the clients that people use. */
class HttpClientsTest {
  private static final byte[] CONTENT = Rig.randomBytes(3 << 20);
  private static final List<Child> SERVERS = new ArrayList<>();

  /** One for each style. */
  private static final List<String> URLS = new ArrayList<>();

  @TempDir static Path root;
  @TempDir Path scratch;

  @BeforeAll
  static void start() throws Exception {
    Files.write(root.resolve("large.bin"), CONTENT);
    for (String style : List.of("callback", "fiber")) {
      SERVERS.add(Child.tool("http", "--listen", "0", "--root", root.toString(), "--style", style));
    }
    for (Child server : SERVERS) URLS.add("http://" + server.address());
  }

  @AfterAll
  static void stop() throws Exception {
    String errors = "";
    for (Child server : SERVERS) {
      errors += server.err();
      server.close();
    }
    assertThat(errors).isEmpty();
  }

  private static byte[] curl(String... args) throws Exception {
    List<String> all = new ArrayList<>(List.of("-sSfg", "--noproxy", "*"));
    all.addAll(List.of(args));
    try (Child curl = Child.program("curl", all.toArray(String[]::new))) {
      curl.succeed();
      return curl.outBytes();
    }
  }

  private static String run(String program, String... args) throws Exception {
    try (Child child = Child.program(program, args)) {
      return child.succeed();
    }
  }

  private static String upload() {
    return "@" + root.resolve("large.bin");
  }

  @Test
  void curlGetsUploadsAndResumes() throws Exception {
    for (String url : URLS) {
      assertThat(curl("-w", "%{num_connects}", url + "/plaintext?{a|b}", url + "/plaintext"))
          .asString()
          .isEqualTo("Hello, World!1Hello, World!0");
      assertThat(curl("--expect100-timeout", "600", "--data-binary", upload(), url))
          .isEqualTo(CONTENT);
      assertThat(curl("-H", "Transfer-Encoding: chunked", "--data-binary", upload(), url))
          .isEqualTo(CONTENT);
      assertThat(curl("--http1.0", "-d", "old", url)).asString().isEqualTo("old");
      assertThat(curl("--http2", "-d", "offer", url)).asString().isEqualTo("offer");
      Path part = Files.write(scratch.resolve("part"), Arrays.copyOf(CONTENT, 1000));
      curl("-C", "-", "-o", part.toString(), url + "/files/large.bin");
      assertThat(part).hasBinaryContent(CONTENT);
    }
  }

  @Test
  void theJdkClientOffersH2cAndKeepsItsBody() throws Exception {
    HttpClient client = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
    for (String url : URLS) {
      for (boolean expect : List.of(false, true)) {
        for (var body :
            List.of(
                BodyPublishers.ofByteArray(CONTENT),
                BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(CONTENT)))) {
          var request = HttpRequest.newBuilder(URI.create(url)).expectContinue(expect).POST(body);
          assertThat(
                  Await.result(client.sendAsync(request.build(), BodyHandlers.ofByteArray()))
                      .body())
              .isEqualTo(CONTENT);
        }
      }
    }
  }

  @Test
  void abAndWrkSeeNoErrors() throws Exception {
    for (String url : URLS) {
      assertThat(run("ab", "-n", "200", "-c", "4", url + "/plaintext"))
          .containsPattern("Complete requests: +200\nFailed requests: +0\n")
          .doesNotContain("Non-2xx");
      assertThat(run("ab", "-k", "-n", "200", "-c", "4", url + "/plaintext"))
          .containsPattern("Failed requests: +0\nKeep-Alive requests: +200\n");
      assertThat(run("wrk", "-t1", "-c4", "-d1s", "--timeout", "40s", url + "/plaintext"))
          .containsPattern("[1-9]\\d* requests in")
          .doesNotContain("Socket errors", "Non-2xx");
    }
  }

  @Test
  void nginxStandsInFront() throws Exception {
    String socket = scratch.resolve("front.sock").toString();
    String config =
        """
        daemon off; master_process off; pid nginx.pid; error_log stderr;
        events {}
        http {
          access_log off; client_max_body_size 0;
          client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
          uwsgi_temp_path t; scgi_temp_path t;
          upstream pool { server %2$s; keepalive 2; }
          server {
            listen unix:%1$s;
            location /old/ { proxy_pass http://%2$s/; }
            location /new/ {
              proxy_pass http://pool/; proxy_http_version 1.1; proxy_set_header Connection "";
            }
          }
        }
        """;
    String back = URLS.getLast().substring("http://".length());
    Path file = Files.writeString(scratch.resolve("nginx.conf"), config.formatted(socket, back));
    try (Child nginx =
        Child.program("nginx", "-e", "stderr", "-p", scratch + "/", "-c", "" + file)) {
      Await.until("nginx listens", () -> Files.exists(scratch.resolve("nginx.pid")));
      for (String url : List.of("http://front/old", "http://front/new")) {
        assertThat(curl("--unix-socket", socket, "-d", "hi", url + "/echo"))
            .asString()
            .isEqualTo("hi");
        assertThat(curl("--unix-socket", socket, url + "/files/large.bin")).isEqualTo(CONTENT);
        assertThat(curl("--unix-socket", socket, "--data-binary", upload(), url + "/echo"))
            .isEqualTo(CONTENT);
      }
      assertThat(nginx.err()).isEmpty();
    }
  }

  @Test
  void chromiumLoadsAPageWithItsStyleAndScript() throws Exception {
    Files.writeString(root.resolve("look.css"), "p { color: rgb(1, 2, 3) }");
    Files.writeString(
        root.resolve("index.html"),
        "<!doctype html><link rel=stylesheet href=look.css><p></p>"
            + "<script type=module src='my app.mjs'></script>");
    Files.writeString(
        root.resolve("my app.mjs"),
        """
        const post = new XMLHttpRequest();
        post.open('POST', '/echo?q={a|b}', false);
        post.send('héllo');
        const p = document.querySelector('p');
        p.textContent = post.responseText + ' in ' + getComputedStyle(p).color;
        """);
    String flags =
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
            + " --disable-component-update --disable-sync --no-proxy-server --dump-dom"
            + (new UnixSystem().getUid() == 0 ? " --no-sandbox" : "");
    List<String> args = new ArrayList<>(List.of(flags.split(" ")));
    args.add("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    args.add("--user-data-dir=" + scratch);
    args.add(URLS.get(0) + "/files/");
    assertThat(run("chromium", args.toArray(String[]::new)))
        .contains("<p>héllo in rgb(1, 2, 3)</p>");
  }

  @Test
  void theExampleServesOnAUnixSocket() throws Exception {
    String socket = scratch.resolve("web.sock").toString();
    try (Child server =
        Child.java("dev.spindle.tools.examples.WebServer", "unix:" + socket, root.toString())) {
      server.address();
      assertThat(curl("--unix-socket", socket, "http://web/hello"))
          .asString()
          .isEqualTo("Hello!\n");
      assertThat(curl("--unix-socket", socket, "-d", "abc", "http://web/size"))
          .asString()
          .isEqualTo("3\n");
      assertThat(curl("--unix-socket", socket, "http://web/large.bin")).isEqualTo(CONTENT);
    }
  }

  @Test
  void curlUploadsAndDownloadsOverHttps() throws Exception {
    String certificate = scratch + "/cert.pem";
    String key = scratch + "/key.pem";
    String make =
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
            + " -addext subjectAltName=IP:127.0.0.1 -out \"$0\" -keyout \"$1\"";
    run("sh", "-c", make, certificate, key);
    try (Child server =
        Child.tool(
            "http", "--listen=0", "--root=" + root, "--tls-cert", certificate, "--tls-key", key)) {
      String url = "https://" + server.address();
      assertThat(curl("--cacert", certificate, url + "/files/large.bin")).isEqualTo(CONTENT);
      String chunked = "Transfer-Encoding: chunked";
      assertThat(curl("--cacert", certificate, "-H", chunked, "--data-binary", upload(), url))
          .isEqualTo(CONTENT);
      assertThat(curl("--cacert", certificate, "--http1.0", "--no-alpn", url + "/plaintext"))
          .asString()
          .isEqualTo("Hello, World!");
      assertThat(server.err()).isEmpty();
    }
  }

  @Test
  void aMissingRootIsOneLine() throws Exception {
    try (Child server = Child.tool("http", "--listen", "0", "--root", scratch + "/none")) {
      assertThat(server.exitCode()).isNotZero();
      assertThat(server.err()).hasLineCount(1).contains("none: no such folder");
    }
  }
}
