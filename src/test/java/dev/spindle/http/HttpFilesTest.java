package dev.spindle.http;

import static dev.spindle.http.Wire.head;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.http.Wire.Answer;
import dev.spindle.net.Listener;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.OpenFile;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HttpFilesTest {
  private static final String MODIFIED = "Sun, 06 Nov 2022 08:49:37 GMT";
  private static final String EARLIER = "Sun, 06 Nov 2022 08:49:36 GMT";
  private static final String DIGITS = "GET /files/digits.txt";

  @TempDir Path folder;
  private final Rig rig = new Rig();
  private Path root;
  private Listener listener;
  private Wire client;

  @BeforeEach
  void start() throws Exception {
    root = Files.createDirectory(folder.resolve("site"));
    Files.writeString(
        Files.createDirectory(folder.resolve("site2")).resolve("index.html"), "secret");
    Files.setLastModifiedTime(
        write("digits.txt", "0123456789"), FileTime.from(Instant.parse("2022-11-06T08:49:37.5Z")));
    FileHandler files = new FileHandler("/files", nameOf(root));
    listener =
        rig.listen(
            c -> Http.serve(c, HttpLimits.DEFAULT.headTimeout(Duration.ofSeconds(5)), files));
    client = new Wire(listener.address());
  }

  /** With a link in the root's name, every file is opened on a worker. */
  Path nameOf(Path site) throws IOException {
    return Files.createSymbolicLink(site.resolveSibling("live"), site);
  }

  @AfterEach
  void stop() throws Exception {
    client.close();
    rig.close();
    assertThat(rig.reports).isEmpty();
    Await.until("every file is closed", () -> !holdsAFile());
  }

  private boolean holdsAFile() throws IOException {
    for (File descriptor : new File("/proc/self/fd").listFiles()) {
      if (descriptor.getCanonicalPath().startsWith(folder.toRealPath() + "/")) return true;
    }
    return false;
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    return Files.writeString(root.resolve(name), text);
  }

  private void shell(String script) throws Exception {
    try (Child sh = Child.program("sh", "-c", "cd \"$0\" && " + script, root.toString())) {
      sh.succeed();
    }
  }

  @Test
  void filesHaveTheirTypesAndHeadHasNoBody() throws Exception {
    Map<String, String> types =
        Map.of(
            "a.MJS",
            "text/javascript",
            "a.svg",
            "image/svg+xml",
            "png",
            "application/octet-stream");
    for (var each : types.entrySet()) {
      write(each.getKey(), "");
      assertThat(client.ask("GET /files/" + each.getKey()).headers().get("Content-Type"))
          .startsWith(each.getValue());
    }
    assertThat(client.ask("HEAD /files/digits.txt").headers())
        .containsEntry("Content-Length", "10");
    assertThat(client.ask("POST /files/digits.txt").headers()).containsEntry("Allow", "GET, HEAD");
    assertThat(client.ask(DIGITS + "?v=2").text()).isEqualTo("0123456789");
  }

  @Test
  void namesWithSpacesAndUtf8AreServedInAnyLocale() throws Exception {
    String name = "\"$(printf 'caf\\303\\251 a+b 100%%.txt')\"";
    shell("printf found > " + name);
    assertThat(client.ask("GET /files/caf%C3%A9%20a+b%20100%25.txt").text()).isEqualTo("found");
    assertThat(client.ask("GET /files/café%20a+b%20100%.txt").text()).isEqualTo("found");
    shell("rm " + name);
  }

  @Test
  void aFolderIsItsIndex() throws Exception {
    write("index.html", "top");
    write("a b/index.html", "inner");
    write("bare/file", "");
    assertThat(client.ask("GET /files/").text()).isEqualTo("top");
    assertThat(client.ask("GET /files/a%20b/").text()).isEqualTo("inner");
    assertThat(client.ask("GET /files/a%20b?q").headers()).containsEntry("Location", "./a%20b/?q");
    assertThat(client.ask("GET /files/bare/").status()).isEqualTo(404);
  }

  @Test
  void theRootWithoutItsSlashIsRedirectedLikeAnyFolder() throws Exception {
    assertThat(client.ask("GET /files").status()).isEqualTo(404);
    write("index.html", "top");
    assertThat(client.ask("GET /files?q").headers()).containsEntry("Location", "./files/?q");
    for (String path : List.of("/", "/file", "/files2/", "/filesdigits.txt")) {
      assertThat(client.ask("GET " + path).status()).as(path).isEqualTo(404);
    }
  }

  @Test
  void nothingOutsideTheRootOrHiddenIsServed() throws Exception {
    write(".env", "secret");
    write(".well-known/a", "public");
    shell("ln -s ../site2 out && ln -s ../site2/index.html leak && ln -s loop loop && mkfifo pipe");
    shell("ln -s digits.txt alias");
    for (String name :
        List.of(
            "../site2/index.html",
            "%2e%2e/site2/",
            "..%2fsite2%2Findex.html",
            "%252e%252e/site2/",
            ".well-known/../../site2/",
            folder + "/site2/index.html",
            "out",
            "out/",
            "out/index.html",
            "leak",
            "loop",
            "pipe",
            ".env",
            "digits.txt%00",
            "digits.txt/",
            "a".repeat(5000))) {
      assertThat(client.ask("GET /files/" + name).status()).as(name).isEqualTo(404);
    }
    assertThat(client.ask("GET /files/alias").text()).isEqualTo("0123456789");
    assertThat(client.ask("GET /files/.well-known/a").text()).isEqualTo("public");
  }

  @Test
  void aLinkThatKeepsChangingNeverLeadsOutside() throws Exception {
    write("inner/index.html", "public");
    AtomicBoolean done = new AtomicBoolean();
    Future<?> swapping =
        Rig.inBackground(() -> {
          for (int i = 0; i < 200_000 && !done.get(); i++) {
            Path link = root.resolve("next");
            Files.createSymbolicLink(link, Path.of(i % 2 == 0 ? "inner" : "../site2"));
            Files.move(link, root.resolve("moving"), StandardCopyOption.ATOMIC_MOVE);
          }
          return null;
        });
    try {
      for (int i = 0; i < 500; i++) {
        assertThat(client.ask("GET /files/moving/").text()).isIn("public", "Not Found\n");
      }
    } finally {
      done.set(true);
      Await.result(swapping);
    }
  }

  @Test
  void conditionsAreWeighedInOrder() throws Exception {
    Answer first = client.ask(DIGITS);
    assertThat(first.headers()).containsEntry("Last-Modified", MODIFIED);
    String tag = first.headers().get("ETag");
    Map<String, Integer> cases =
        Map.ofEntries(
            Map.entry("If-None-Match: \"x\", W/" + tag, 304),
            Map.entry("If-None-Match: *", 304),
            Map.entry("If-None-Match: \"a,*,b\"", 200),
            Map.entry("If-Match: \"a,*,b\"", 412),
            Map.entry("If-Modified-Since: " + MODIFIED + "\r\nIf-Modified-Since: " + EARLIER, 200),
            Map.entry("If-None-Match: \"x\"\r\nIf-Modified-Since: " + MODIFIED, 200),
            Map.entry("If-Modified-Since: " + MODIFIED, 304),
            Map.entry("If-Modified-Since: Sunday, 06-Nov-22 08:49:37 GMT", 304),
            Map.entry("If-Modified-Since: Sun Nov  6 08:49:37 2022", 304),
            Map.entry("If-Modified-Since: " + EARLIER, 200),
            Map.entry("If-Modified-Since: yesterday", 200),
            Map.entry("If-Match: W/" + tag, 412),
            Map.entry("If-Match: " + tag + "\r\nIf-Unmodified-Since: " + EARLIER, 200),
            Map.entry("If-Unmodified-Since: " + EARLIER, 412),
            Map.entry("Range: bytes=1-\r\nIf-Range: " + tag, 206),
            Map.entry("Range: bytes=1-\r\nIf-Range: " + MODIFIED, 206),
            Map.entry("Range: bytes=1-\r\nIf-Range: \"old\"", 200));
    for (var each : cases.entrySet()) {
      assertThat(client.ask(DIGITS, each.getKey()).status())
          .as(each.getKey())
          .isEqualTo(each.getValue());
    }
  }

  @Test
  void aSingleRangeIsServedAndOthersAreIgnored() throws Exception {
    Map<String, String> cases =
        Map.of(
            "2-4", "206 bytes 2-4/10 234",
            "8-", "206 bytes 8-9/10 89",
            "-3", "206 bytes 7-9/10 789",
            "-30", "206 bytes 0-9/10 0123456789",
            "9-99999999999999999999999", "206 bytes 9-9/10 9",
            "10-", "416 bytes */10 ",
            "-0", "416 bytes */10 ",
            "4-2", "200 null 0123456789",
            "-", "200 null 0123456789",
            "0-1,3-4", "200 null 0123456789");
    for (var each : cases.entrySet()) {
      Answer answer = client.ask(DIGITS, "Range: bytes=" + each.getKey());
      assertThat(
              answer.status() + " " + answer.headers().get("Content-Range") + " " + answer.text())
          .isEqualTo(each.getValue());
    }
  }

  @Test
  void aHeaderThatComesTwiceIsNotJudgedByItsFirstLine() throws Exception {
    String tag = "If-Range: " + client.ask(DIGITS).headers().get("ETag");
    assertThat(client.ask(DIGITS, "Range: bytes=1-2", "Range: bytes=5-6").status()).isEqualTo(200);
    assertThat(client.ask(DIGITS, "Range: bytes=1-2", tag, "If-Range: \"b\"").status())
        .isEqualTo(200);
  }

  @Test
  void aFileThatIsOffloadedWhileTheLoopClosesIsClosed() throws Exception {
    CompletableFuture<OpenFile> opening = new CompletableFuture<>();
    CompletableFuture<Void> awaited = new CompletableFuture<>();
    HttpHandler handler =
        e -> {
          e.await(opening, file -> e.respond(200, "text/plain", file, 0, file.size()));
          awaited.complete(null);
        };
    try (Wire waiting = new Wire(rig.listen(c -> Http.serve(c, handler)).address())) {
      waiting.send(Wire.head("GET /"));
      Await.result(awaited);
      rig.close();
    }
    OpenFile file = OpenFile.open(root + "/digits.txt");
    opening.complete(file);
    assertThat(file.isOpen()).isFalse();
    assertThat(rig.reports).as("the handler is not to blame").isEmpty();
  }

  @Test
  void leadingZerosDoNotMakeARangeHuge() throws Exception {
    assertThat(client.ask(DIGITS, "Range: bytes=%020d-%020d".formatted(2, 4)).text())
        .isEqualTo("234");
  }

  @Test
  void clientsThatLeaveAtAnyMomentLeaveNoFileOpen() throws Exception {
    byte[] content = Rig.randomBytes(8 << 20);
    Files.write(root.resolve("large"), content);
    for (int i = 0; i < 60; i++) {
      try (Wire leaving = new Wire(listener.address())) {
        leaving.send(head("GET /files/large").repeat(3)).socket.setSoLinger(true, 0);
        if (i % 3 == 0) leaving.readHead();
      }
    }
    client.send(head("GET /files/large")).socket.shutdownOutput();
    assertThat(client.read().body()).isEqualTo(content);
    Await.until("all is closed", () -> listener.connections() == 0 && !holdsAFile());
  }
}
