package dev.spindle.http;

import static dev.spindle.http.Wire.head;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.loop.Loop;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntSupplier;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class HttpParsingTest {
  private static final String CHUNKED = head("POST /", "Transfer-Encoding: chunked");
  private static final HttpLimits LIMITS = HttpLimits.DEFAULT.maxHeadBytes(6000).maxHeaders(8);

  /** Requests, and what the handler should see of them. */
  private static final Map<String, String> GOOD =
      Map.ofEntries(
          Map.entry(head("GET /a%20b/%c3%a9+?q={1|2}^[]"), "GET /a b/é+ q={1|2}^[] test <>"),
          Map.entry(head("GET /é/100%?é"), "GET /é/100% é test <>"),
          Map.entry(head("GET /?"), "GET /  test <>"),
          Map.entry(head("M-SEARCH /a%3Fb"), "M-SEARCH /a?b null test <>"),
          Map.entry(head("OPTIONS *"), "OPTIONS * null test <>"),
          Map.entry(head("GET HTTP://[::1]:80?q"), "GET / q [::1]:80 <>"),
          Map.entry(head("GET http://[fe80::1%eth0]/"), "GET / null [fe80::1%eth0] <>"),
          Map.entry(head("GET http://%61:/"), "GET / null %61: <>"),
          Map.entry(head("GET https://other/p"), "GET /p null other <>"),
          Map.entry("\r\n\r\nGET / HTTP/1.1\r\nhOST:a \r\n\r\n", "GET / null a <>"),
          Map.entry("GET /typed HTTP/1.1\nHost: a\n\n", "GET /typed null a <>"),
          Map.entry("GET / HTTP/1.2\r\nHost:\r\n\r\n", "GET / null  <>"),
          Map.entry(head("GET /", "X:\t a\tb \t", "x:", "X: é"), "GET / null test <>[a\tb, , é]"),
          Map.entry(head("GET /", "Cookie: " + "c".repeat(5000)), "GET / null test <>"),
          Map.entry(head("PUT /", "content-LENGTH: 02, 2") + "hi", "PUT / null test <hi>"),
          Map.entry(
              CHUNKED + "02 ;a=\"b\\\";\"\r\nhi\r\nA\r\n0123456789\r\n0\r\nX: 1\r\n\r\n",
              "POST / null test <hi0123456789>"));

  private static final Map<Integer, List<String>> BAD =
      Map.of(
          400,
          List.of(
              "GET / HTTP/1.1\r\n\r\n",
              "GET /\r\n\r\n",
              "GET / http/1.1\r\nHost: a\r\n\r\n",
              "GET / HTTP/1.11\r\nHost: a\r\n\r\n",
              "GET / HTTP/1.1\r\nHost: a/b\r\n\r\n",
              "GET / HTTP/1.1\r\nHost: a\r\n\n",
              "\u0016\u0003\u0001\u0002",
              "\r" + head("GET /"),
              head("GET  /"),
              head("GET /a b"),
              head("GET /a\u007f"),
              head("GET *"),
              head("GET index.html"),
              head("GET http://user@host/"),
              head("GET http://:80/"),
              head("GET http://a:b/"),
              "GET / HTTP/1.1\r\nHost: a:80:80\r\n\r\n",
              "GET / HTTP/1.1\r\nHost: a:http\r\n\r\n",
              "GET / HTTP/1.1\r\nHost: a%\r\n\r\n",
              "GET / HTTP/1.1\r\nHost: [::1\r\n\r\n",
              "GET / HTTP/1.1\r\nHost: [::1]a\r\n\r\n",
              "GET / HTTP/1.1\r\nHost: [a.example]\r\n\r\n",
              head("GET /", "Host: second"),
              head("GET /", "X : 1"),
              head("GET /", ": 1"),
              head("GET /", "X: 1", " folded"),
              head("GET /", "X: a\rb"),
              head("GET /", "X: a\0b"),
              head("GET /", "X: a\nContent-Length: 0"),
              head("PUT /", "Content-Length:"),
              head("PUT /", "Content-Length: +1") + "a",
              head("PUT /", "Content-Length: 0x1") + "a",
              head("PUT /", "Content-Length: 1", "Content-Length: 2") + "ab",
              head("PUT /", "Content-Length: 5", "Transfer-Encoding: chunked") + "0\r\n\r\n",
              head("PUT /", "Transfer-Encoding: chunked, gzip") + "0\r\n\r\n",
              head("PUT /", "Transfer-Encoding: chunked, chunked") + "0\r\n\r\n",
              head("PUT /", "Transfer-Encoding: identity"),
              head("PUT /", "Transfer-Encoding:"),
              "PUT / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
              CHUNKED + "1\na\r\n0\r\n\r\n",
              CHUNKED + "1\r\na\n0\r\n\r\n",
              CHUNKED + "1\r\nab\r\n0\r\n\r\n",
              CHUNKED + "1;a\nb\r\na\r\n0\r\n\r\n",
              CHUNKED + "1;a=\"\r\na\r\n0\r\n\r\n",
              CHUNKED + "-1\r\na\r\n0\r\n\r\n",
              CHUNKED + "10000000000000001\r\na\r\n0\r\n\r\n",
              CHUNKED + "1;" + "e".repeat(6000) + "\r\na\r\n0\r\n\r\n",
              CHUNKED + "0\r\nGET / HTTP/1.1\r\n\r\n"),
          413,
          List.of(head("PUT /", "Content-Length: 18446744073709551617") + "a"),
          414,
          List.of(head("GET /" + "a".repeat(6000))),
          417,
          List.of(head("PUT /", "Expect: miracles")),
          431,
          List.of(
              head("GET /", "X: " + "a".repeat(6000)),
              head("GET /", "X: 1\r\n".repeat(7) + "X: 1"),
              CHUNKED + "0\r\n" + "X: 1\r\n".repeat(1001) + "\r\n"),
          501,
          List.of(
              head("CONNECT test:443"),
              head("CONNECT /"),
              head("PUT /", "Transfer-Encoding: gzip, chunked")),
          505,
          List.of("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"));

  private static void describe(Exchange e) {
    assertThat(e.pathIs(e.path())).isTrue();
    assertThat(e.pathIs(e.path() + "x") || e.pathIs("")).isFalse();
    List<String> values = new ArrayList<>();
    e.forEachHeader(
        (name, value) -> values.addAll(name.equalsIgnoreCase("x") ? List.of(value) : List.of()));
    assertThat(e.headers("X")).isEqualTo(values);
    String start = String.join(" ", e.method(), e.path(), e.query(), e.host());
    String end = values.isEmpty() ? "" : values.toString();
    e.readBody(b -> e.respond(200, "text/plain", start + " <" + new String(b, UTF_8) + ">" + end));
  }

  /**
   * Returns all that the server answers, without dates, when bytes come in pieces of these sizes.
   */
  private static String serve(byte[] bytes, HttpLimits limits, IntSupplier sizes) throws Exception {
    try (Loop loop = Loop.open()) {
      List<String> reports = new ArrayList<>();
      loop.onError((problem, cause) -> reports.add(problem + cause));
      Net.Pair pair = Net.pair(loop, Options.DEFAULT);
      Recorder client = new Recorder();
      pair.client().handle(client);
      Http.serve(pair.server(), limits, HttpParsingTest::describe);
      for (int at = 0, size; at < bytes.length; at += size) {
        size = Math.min(sizes.getAsInt(), bytes.length - at);
        pair.client().write(bytes, at, size);
        loop.step();
      }
      pair.client().end();
      Await.stepUntil(loop, "the server ends", client::hasEnded);
      assertThat(reports).isEmpty();
      return client.text().replaceAll("Date: .*\r\n", "");
    }
  }

  private static String whole(String request) throws Exception {
    return serve(request.getBytes(UTF_8), LIMITS, () -> Integer.MAX_VALUE);
  }

  @Test
  void whatRealClientsSendIsUnderstood() throws Exception {
    for (var each : GOOD.entrySet()) {
      assertThat(whole(each.getKey())).startsWith("HTTP/1.1 200").endsWith("\n" + each.getValue());
    }
  }

  @Test
  void eachFaultGetsItsStatusAndNothingBehindItIsServed() throws Exception {
    for (var each : BAD.entrySet()) {
      for (String request : each.getValue()) {
        assertThat(whole(request + head("GET /behind")))
            .as(request)
            .startsWith("HTTP/1.1 " + each.getKey())
            .contains("Connection: close")
            .doesNotContain("behind");
      }
    }
  }

  @Test
  void chunkExtensionsAreHeldToTheGrammarOfRfc9112() throws Exception {
    for (String good : List.of(";a", ";a;b", " ;\ta = b ; c ;d", ";a=\"\";b= \"é \\\\\" ;c=1")) {
      assertThat(whole(CHUNKED + "1" + good + "\r\nx\r\n0" + good + "\r\n\r\n"))
          .as(good)
          .endsWith("<x>");
    }
    for (String bad :
        List.of(
            " ",
            ";",
            ";;a",
            ";a ",
            ";a b",
            ";=b",
            ";a=",
            ";a=b=c",
            ";a=b ",
            ";\"a\"",
            ";a=b\"c\"",
            ";a=\"b\"c",
            ";é")) {
      assertThat(whole(CHUNKED + "1" + bad + "\r\nx\r\n0\r\n\r\n"))
          .as(bad)
          .startsWith("HTTP/1.1 400");
    }
  }

  @Test
  void everyByteIsJudgedRightAtEveryPlaceInAWord() {
    for (int b = 0; b < 256; b++) {
      for (int at = 0; at < 17; at++) {
        byte[] bytes = ("~".repeat(17) + "\0".repeat(Syntax.PADDING)).getBytes(UTF_8);
        bytes[at] = (byte) b;
        assertThat(Syntax.skipValue(bytes, 0)).isEqualTo((b < 32 && b != 9) || b == 127 ? at : 17);
        assertThat(Syntax.skipVisible(bytes, 0)).isEqualTo(b <= 32 || b == 127 ? at : 17);
      }
    }
  }

  @Test
  void aHugeHeadInTinyPiecesIsNotScannedOverAndOver() throws Exception {
    // Starting again for each piece would look at some 10^12 bytes, and never finish.
    byte[] request = head("GET /", "Cookie: " + "c".repeat(8 << 20)).getBytes(UTF_8);
    assertThat(serve(request, LIMITS.maxHeadBytes(9 << 20), () -> 32)).startsWith("HTTP/1.1 200");
  }

  @Provide
  Arbitrary<String> pipelines() {
    Arbitrary<String> good = Arbitraries.of(GOOD.keySet().stream().sorted().toList());
    List<String> bad = BAD.values().stream().flatMap(List::stream).sorted().toList();
    return good.list()
        .ofMinSize(1)
        .ofMaxSize(6)
        .flatMap(first ->
            Arbitraries.oneOf(good, Arbitraries.of(bad))
                .map(last -> String.join("", first) + last));
  }

  @Property(tries = 300, seed = "9112")
  void requestsSplitAtAnyPointsParseTheSame(@ForAll("pipelines") String requests, @ForAll long seed)
      throws Exception {
    Random random = new Random(seed);
    int largest = 1 << random.nextInt(13);
    assertThat(serve(requests.getBytes(UTF_8), LIMITS, () -> 1 + random.nextInt(largest)))
        .isEqualTo(whole(requests));
  }

  @Property(tries = 500, seed = "9110")
  void damagedRequestsAreNeverAFaultAndGetTheSameRepliesHoweverSplit(
      @ForAll("pipelines") String requests, @ForAll long seed) throws Exception {
    Random random = new Random(seed);
    byte[] bytes = requests.getBytes(UTF_8);
    byte[] likely = {'\r', '\n', ' ', ':', '%', '0', 0, (byte) random.nextInt()};
    bytes[random.nextInt(Math.min(bytes.length, 200))] = likely[random.nextInt(likely.length)];
    assertThat(serve(bytes, LIMITS, () -> 1 + random.nextInt(40)))
        .isEqualTo(serve(bytes, LIMITS, () -> bytes.length));
  }
}
