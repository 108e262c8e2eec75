package dev.spindle.http;

import static java.util.regex.Pattern.compile;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A request as regular expressions taken from RFC 9112 read it, to hold the server's parser to. It
 * shares no code with that. Text has one character for each byte.
 */
final class ReferenceRequest {
  static final int MAX_HEAD_BYTES = 400;
  static final int MAX_HEADERS = 8;

  private static final String TOKEN = "[-!#$%&'*+.^_`|~0-9A-Za-z]++";
  private static final String VALUE = "[\\t -~\\x80-\\xff]*+";
  private static final String VISIBLE = "[!-~\\x80-\\xff]";
  private static final String BLANKS = "[ \\t]*+";
  private static final String NAME = "(?:[-._~!$&'()*+,;=0-9A-Za-z]|%\\p{XDigit}{2})*+";
  private static final String HOST =
      "(?:\\[[\\p{XDigit}:.]++(?:%" + NAME + ")?]|" + NAME + ")(?::\\d*+)?";
  private static final String QUOTED =
      "\"(?:[\\t !#-\\[\\]-~\\x80-\\xff]|\\\\[\\t -~\\x80-\\xff])*+\"";
  private static final String FIELD = TOKEN + ":" + VALUE;
  private static final String EXTENSION =
      "%1$s;%1$s%2$s(?:%1$s=%1$s(?:%2$s|%3$s))?".formatted(BLANKS, TOKEN, QUOTED);
  private static final Pattern EMPTY_LINES = compile("(?:\r?\n)*+(?:\r\\z)?");
  private static final Pattern HEAD =
      compile("(%s) (%s++) HTTP/1\\.(\\d)(\r?\n)((?:%s\\4)*+)\\4".formatted(TOKEN, VISIBLE, FIELD));
  private static final Pattern TARGET =
      compile("(?s)/.*|(?i:https?)://(?=[^:/?])" + HOST + "(?:[/?].*)?");
  private static final Pattern HOST_VALUE = compile(HOST);
  private static final Pattern SIZE = compile("(\\p{XDigit}++)(?:" + EXTENSION + ")*+\r\n");
  private static final Pattern TRAILERS = compile("(?:" + FIELD + "\r\n)*+\r\n");

  /** Null if the head is to be refused. */
  String method;

  String target;
  boolean http10;
  final List<String> fields = new ArrayList<>();

  /** Null if the body is malformed or cut short. */
  String body;

  private final String text;
  private int at;

  private ReferenceRequest(String text, int at) {
    this.text = text;
    this.at = at;
  }

  /** Returns the requests up to the end of the text, or to the first that is faulty. */
  static List<ReferenceRequest> allOf(String text) {
    List<ReferenceRequest> requests = new ArrayList<>();
    for (int at = 0; ; ) {
      ReferenceRequest request = new ReferenceRequest(text, at);
      request.take(EMPTY_LINES, text.length());
      if (request.at == text.length()) return requests;
      requests.add(request);
      if (request.readHead()) request.readBody();
      else request.method = null;
      if (request.body == null) return requests;
      at = request.at;
    }
  }

  List<String> values(String name) {
    return fields.stream()
        .filter(field -> field.toLowerCase(Locale.ROOT).startsWith(name + ":"))
        .map(field -> field.substring(name.length() + 1))
        .toList();
  }

  /** Returns the members of a header that is a list, in lower case. Empty ones are kept. */
  List<String> members(String name) {
    return values(name).stream()
        .flatMap(value -> List.of(value.toLowerCase(Locale.ROOT).split(",", -1)).stream())
        .map(String::trim)
        .toList();
  }

  boolean expectsContinue() {
    return !http10 && members("expect").contains("100-continue");
  }

  private Matcher take(Pattern pattern, int limit) {
    Matcher found = pattern.matcher(text).region(at, Math.max(at, Math.min(limit, text.length())));
    if (!found.lookingAt()) return null;
    at = found.end();
    return found;
  }

  private boolean readHead() {
    Matcher head = take(HEAD, at + MAX_HEAD_BYTES);
    if (head == null) return false;
    method = head.group(1);
    target = head.group(2);
    http10 = head.group(3).equals("0");
    for (String line : head.group(5).lines().toList()) {
      String[] parts = line.split(":", 2);
      fields.add(parts[0] + ":" + parts[1].trim());
    }
    List<String> hosts = values("host");
    return fields.size() <= MAX_HEADERS
        && !method.equals("CONNECT")
        && (TARGET.matcher(target).matches()
            || (method + target).equals("OPTIONS*") && target.equals("*"))
        && (hosts.isEmpty()
            ? http10
            : hosts.size() == 1 && HOST_VALUE.matcher(hosts.get(0)).matches())
        && (http10 || List.of("", "100-continue").containsAll(members("expect")))
        && isFramed();
  }

  private boolean isFramed() {
    List<String> lengths = members("content-length");
    List<String> codings = members("transfer-encoding");
    if (!codings.isEmpty()) {
      return !http10
          && lengths.isEmpty()
          && codings.stream().filter(each -> !each.isEmpty()).toList().equals(List.of("chunked"));
    }
    return lengths.stream().allMatch(each -> each.matches("\\d+"))
        && lengths.stream().map(BigInteger::new).distinct().count() <= 1
        && length().compareTo(BigInteger.valueOf(Long.MAX_VALUE / 10 * 10)) < 0;
  }

  private BigInteger length() {
    return new BigInteger(members("content-length").stream().findFirst().orElse("0"));
  }

  private String content(BigInteger length) {
    if (length.compareTo(BigInteger.valueOf(text.length() - at)) > 0) return null;
    at += length.intValue();
    return text.substring(at - length.intValue(), at);
  }

  private void readBody() {
    body = values("transfer-encoding").isEmpty() ? content(length()) : chunks();
  }

  private String chunks() {
    StringBuilder all = new StringBuilder();
    for (int limit = at + MAX_HEAD_BYTES; ; at += 2) {
      Matcher line = take(SIZE, limit);
      String chunk = line == null ? null : content(new BigInteger(line.group(1), 16));
      if (chunk == null) return null;
      if (chunk.isEmpty()) return take(TRAILERS, limit) == null ? null : all.toString();
      if (!text.startsWith("\r\n", at)) return null;
      all.append(chunk);
      limit = at + MAX_HEAD_BYTES;
    }
  }
}
