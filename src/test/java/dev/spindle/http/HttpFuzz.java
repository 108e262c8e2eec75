package dev.spindle.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.fuzz.Fuzz;
import dev.spindle.http.Wire.Answer;
import dev.spindle.loop.Loop;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import java.io.IOException;
import java.math.BigInteger;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Sends an input to the real server, whole and in pieces, and holds every reply to what {@link
 * ReferenceRequest} makes of it. A target's first letter picks how the handler treats the body.
 */
public final class HttpFuzz {
  private static final int MAX_BODY_BYTES = 200;
  private static final HttpLimits LIMITS =
      HttpLimits.DEFAULT
          .maxHeadBytes(ReferenceRequest.MAX_HEAD_BYTES)
          .maxHeaders(ReferenceRequest.MAX_HEADERS)
          .maxBodyBytes(MAX_BODY_BYTES);
  private static final Path ROOT = Path.of("src/test/resources/fuzz/site");
  private static final Pattern RANGE = Pattern.compile("(?i)bytes=[ \t]*(\\d*)-(\\d*)");
  private static final Pattern SENT_RANGE = Pattern.compile("bytes (\\d+)-(\\d+)/(\\d+)");

  private enum Mode {
    WHOLE,
    LATE,
    STREAM,
    IGNORE,
    FILE;

    static Mode of(String target) {
      return values()[target.length() < 2 ? 0 : "lsif".indexOf(target.charAt(1)) + 1];
    }
  }

  private HttpFuzz() {}

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    List<ReferenceRequest> requests = ReferenceRequest.allOf(new String(input, ISO_8859_1));
    boolean onFiber = Arrays.hashCode(input) % 4 == 0;
    try (Loop loop = Loop.open()) {
      List<String> reports = new ArrayList<>();
      loop.onError((problem, cause) -> reports.add(problem + ": " + cause));
      List<Integer> whole = check(requests, serve(loop, input, () -> input.length, onFiber));
      List<Integer> split = check(requests, serve(loop, input, Fuzz.pieces(input), onFiber));
      assertThat(split).isEqualTo(whole);
      assertThat(reports).isEmpty();
    }
  }

  private static Recorder serve(Loop loop, byte[] input, IntSupplier sizes, boolean onFiber)
      throws Exception {
    Net.Pair pair = Net.pair(loop, Options.DEFAULT);
    Recorder client = new Recorder();
    pair.client().handle(client);
    if (onFiber) Http.serveOnFiber(pair.server(), LIMITS, HttpFuzz::block);
    else Http.serve(pair.server(), LIMITS, HttpFuzz::handle);
    for (int at = 0, size; at < input.length; at += size) {
      size = Math.min(sizes.getAsInt(), input.length - at);
      pair.client().write(input, at, size);
      loop.step();
    }
    pair.client().end();
    for (int i = 0; i < 20 && !client.closed.isDone(); i++) loop.step();
    Await.stepUntil(loop, "the server closes", client.closed::isDone);
    return client;
  }

  private static void handle(Exchange e) throws IOException {
    switch (Mode.of(e.target())) {
      case WHOLE -> e.readBody(body -> describe(e, body));
      case LATE -> e.connection().loop().defer(() -> e.readBody(body -> describe(e, body)));
      case STREAM -> {
        e.begin(200, null, Request.UNKNOWN_LENGTH);
        e.streamBody(e::write, e::end);
      }
      case IGNORE -> describe(e, new byte[0]);
      case FILE -> new FileHandler("/f", ROOT).handle(e);
    }
  }

  private static void block(Exchange e) throws IOException {
    switch (Mode.of(e.target())) {
      case WHOLE -> describe(e, e.body());
      case STREAM -> {
        e.begin(200, null, Request.UNKNOWN_LENGTH);
        e.input().transferTo(e.output());
      }
      default -> handle(e);
    }
  }

  private static void describe(Exchange e, byte[] body) {
    List<String> fields = new ArrayList<>();
    e.forEachHeader((name, value) -> fields.add(name + ":" + value));
    assertThat(e.pathIs(e.path())).isTrue();
    String head = String.join(" ", e.method(), e.target(), e.path(), e.query(), e.host());
    e.respond(200, "text/plain", head + fields + Arrays.toString(body));
  }

  private static String description(ReferenceRequest r, String body) {
    String[] parts = r.target.split("\\?", 2);
    String path = parts[0];
    String host = r.values("host").stream().findFirst().orElse(null);
    if (!path.startsWith("/") && !path.equals("*")) {
      String[] url = path.split("/", 4);
      host = url[2];
      path = url.length < 4 ? "/" : "/" + url[3];
    }
    path =
        URLDecoder.decode(
            path.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), ISO_8859_1);
    String head =
        String.join(" ", r.method, r.target, path, parts.length < 2 ? null : parts[1], host);
    return new String((head + r.fields).getBytes(ISO_8859_1), UTF_8)
        + Arrays.toString(body.getBytes(ISO_8859_1));
  }

  /** Returns the final statuses. */
  private static List<Integer> check(List<ReferenceRequest> requests, Recorder client)
      throws Exception {
    List<Integer> statuses = new ArrayList<>();
    Wire wire = new Wire(client.bytes.toByteArray());
    for (ReferenceRequest request : requests) {
      Answer head = wire.readHead();
      if (head.status() == 100) {
        assertThat(request.expectsContinue()).isTrue();
        head = wire.readHead();
      }
      statuses.add(head.status());
      boolean closes = "close".equals(head.headers().get("Connection"));
      if (request.method == null) {
        assertThat(head.status()).isIn(400, 413, 414, 417, 431, 501, 505);
        assertThat(closes).isTrue();
        // Whether a malformed request counts as HEAD depends on how far it was read.
        if (wire.in.available() > 0) wire.readBody(head);
        break;
      }
      boolean isHead = request.method.equals("HEAD");
      if (request.body == null && Mode.of(request.target) == Mode.STREAM && !isHead) {
        assertThat(client.closed.get()).as("a reply that is cut short is reset").isNotNull();
        return statuses;
      }
      byte[] body = isHead || head.status() == 304 ? null : wire.readBody(head);
      checkReply(request, head, body);
      checkClose(request, closes, body != null);
      if (closes || request.body == null) break;
    }
    wire.expectEnd();
    assertThat(client.closed.get()).isNull();
    return statuses;
  }

  private static void checkClose(ReferenceRequest request, boolean closes, boolean hasBody) {
    List<String> options = request.members("connection");
    boolean untilClose = hasBody && Mode.of(request.target) == Mode.STREAM;
    if (options.contains("close")
        || (request.http10 && (untilClose || !options.contains("keep-alive")))) {
      assertThat(closes).as("it closes").isTrue();
    } else if (request.body != null && !request.expectsContinue()) {
      assertThat(closes).as("it closes").isFalse();
    }
  }

  private static void checkReply(ReferenceRequest request, Answer head, byte[] body)
      throws IOException {
    Mode mode = Mode.of(request.target);
    boolean whole = mode == Mode.WHOLE || mode == Mode.LATE;
    if (mode == Mode.FILE) {
      checkFile(request, head, body);
    } else if (whole && request.body == null) {
      assertThat(head.status()).isIn(400, 413, 431);
    } else if (whole && request.body.length() > MAX_BODY_BYTES) {
      assertThat(head.status()).isEqualTo(413);
    } else {
      assertThat(head.status()).isEqualTo(200);
      if (body == null) return;
      if (mode == Mode.STREAM) assertThat(new String(body, ISO_8859_1)).isEqualTo(request.body);
      else {
        assertThat(new String(body, UTF_8))
            .isEqualTo(description(request, whole ? request.body : ""));
      }
    }
  }

  /** The root has one file that may be shown, so any other content has leaked. */
  private static void checkFile(ReferenceRequest request, Answer head, byte[] body)
      throws IOException {
    assertThat(head.status()).isIn(200, 206, 301, 304, 404, 405, 412, 416);
    if (body == null) return;
    String file = Files.readString(ROOT.resolve("index.html"));
    String range = head.headers().get("Content-Range");
    if (head.status() == 200) assertThat(new String(body, UTF_8)).isEqualTo(file);
    if (head.status() == 206) {
      Matcher sent = SENT_RANGE.matcher(range);
      assertThat(sent.matches()).isTrue();
      int last = Integer.parseInt(sent.group(2));
      assertThat(new String(body, UTF_8))
          .isEqualTo(file.substring(Integer.parseInt(sent.group(1)), last + 1));
    }
    if (List.of(200, 206, 416).contains(head.status()) && request.values("if-range").isEmpty()) {
      assertThat(range).isEqualTo(contentRange(request.values("range"), file.length()));
    }
  }

  private static String contentRange(List<String> asked, int size) {
    Matcher range = RANGE.matcher(String.join(",", asked));
    if (!range.matches() || (range.group(1) + range.group(2)).isEmpty()) return null;
    BigInteger end = BigInteger.valueOf(size);
    // A range that runs backwards may be ignored or refused. Past a long, it is refused.
    BigInteger first = new BigInteger("0" + range.group(1)).min(BigInteger.valueOf(Long.MAX_VALUE));
    BigInteger last = range.group(2).isEmpty() ? first.max(end) : new BigInteger(range.group(2));
    if (range.group(1).isEmpty()) {
      first = end.subtract(last.min(end));
      last = end;
    }
    if (last.compareTo(first) < 0) return null;
    if (first.compareTo(end) >= 0) return "bytes */" + size;
    return "bytes " + first + "-" + last.min(end.subtract(BigInteger.ONE)) + "/" + size;
  }
}
