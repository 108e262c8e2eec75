package dev.spindle.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;

/** The files that servers and generators read, made anew for each run. */
final class Fixtures {
  private static final Path FOLDER = Path.of("target/bench-work");

  static final Path LOGS = FOLDER.resolve("logs");
  static final Path CERTIFICATE = FOLDER.resolve("certificate.pem");
  static final Path KEY = FOLDER.resolve("key.pem");
  static final Path HAPROXY_CONFIG = FOLDER.resolve("haproxy.cfg");
  static final Path SITE = FOLDER.resolve("site");

  static final Path GREETING = FOLDER.resolve("greeting");
  static final Path MEGABYTE = SITE.resolve("megabyte.bin");
  static final Path SMALL_FILE = SITE.resolve("small.css");
  static final Path PLAIN_REQUEST = FOLDER.resolve("plain.http");
  static final Path BROWSER_REQUEST = FOLDER.resolve("browser.http");
  static final Path POST_REQUEST = FOLDER.resolve("post.http");
  static final Path FILE_REQUEST = FOLDER.resolve("file.http");
  static final Path SMALL_FILE_REQUEST = FOLDER.resolve("small-file.http");

  private static final String BROWSER_HEADERS =
      """
      Connection: keep-alive
      Cache-Control: max-age=0
      sec-ch-ua: "Chromium";v="140", "Not=A?Brand";v="24", "Google Chrome";v="140"
      sec-ch-ua-mobile: ?0
      sec-ch-ua-platform: "Linux"
      Upgrade-Insecure-Requests: 1
      User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) \
      Chrome/140.0.0.0 Safari/537.36
      Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,\
      image/apng,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7
      Sec-Fetch-Site: same-origin
      Sec-Fetch-Mode: navigate
      Sec-Fetch-User: ?1
      Sec-Fetch-Dest: document
      Referer: http://localhost/index.html
      Accept-Encoding: gzip, deflate, br, zstd
      Accept-Language: en-GB,en;q=0.9
      Cookie: theme=dark; basket=0123456789abcdef0123456789abcdef; consent=essential
      """;

  private static final String HAPROXY =
      """
      global
        nbthread 1
        maxconn 256
        tune.pipesize 1048576
      listen relay
        mode tcp
        bind "127.0.0.1:${PORT}"
        option splice-request
        option splice-response
        timeout connect 5s
        timeout client 10m
        timeout server 10m
        server echo "127.0.0.1:${BACKEND}"
      """;

  private Fixtures() {}

  static void create() throws IOException, InterruptedException {
    Files.createDirectories(LOGS);
    Files.createDirectories(SITE);
    Files.writeString(HAPROXY_CONFIG, HAPROXY);
    createRequests();
    Child.run(
        "openssl",
        Words.of(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
                + (" -subj /CN=localhost -keyout " + KEY + " -out " + CERTIFICATE)));
  }

  private static void createRequests() throws IOException {
    byte[] body = new byte[1_000_000];
    new Random(1).nextBytes(body);
    Files.write(MEGABYTE, body);
    Files.write(SMALL_FILE, Arrays.copyOf(body, 5_000));
    Files.writeString(GREETING, "Hello, World!");
    Files.writeString(PLAIN_REQUEST, head("GET /plaintext", "Accept: text/plain\n"));
    Files.writeString(BROWSER_REQUEST, head("GET /plaintext", BROWSER_HEADERS));
    Files.writeString(FILE_REQUEST, head("GET /files/" + MEGABYTE.getFileName(), ""));
    Files.writeString(SMALL_FILE_REQUEST, head("GET /files/" + SMALL_FILE.getFileName(), ""));
    String post = head("POST /echo", "Content-Length: " + body.length + "\n");
    Files.writeString(POST_REQUEST, post + new String(body, ISO_8859_1), ISO_8859_1);
  }

  private static String head(String methodAndTarget, String headers) {
    return (methodAndTarget + " HTTP/1.1\nHost: localhost\n" + headers + "\n")
        .replace("\n", "\r\n");
  }
}
