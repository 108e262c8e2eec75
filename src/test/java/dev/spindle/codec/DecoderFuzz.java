package dev.spindle.codec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.buffer.Input;
import dev.spindle.fuzz.Fuzz;
import java.io.File;
import java.lang.reflect.Constructor;
import java.math.BigInteger;
import java.net.ProtocolException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs a decoder over an input, whole and in pieces, beside a reference that works on one string.
 * The first three bytes choose the decoder, its limit, and the size of its delimiter or prefix.
 */
public final class DecoderFuzz {
  /** Ends the messages if the input is refused, or stops inside one. */
  private static final Object FAILURE = new Object();

  private static final Pattern ARRAY = Pattern.compile("\\*(\\d{1,9})\r\n");
  private static final Pattern BULK = Pattern.compile("\\$(\\d{1,9})\r\n");
  private static final Pattern WORD =
      Pattern.compile(
          "(?s)(?=\\S)([^ \t\r\n\"']*+)(?:\"((?:\\\\.|[^\"\\\\])*+)\"|'((?:\\\\'|[^'])*+)')?(?:\\s++|\\z)");
  private static final Pattern ESCAPE = Pattern.compile("(?s)\\\\(?:x(\\p{XDigit}{2})|(.))");

  private static Constructor<?> commands;

  /** What the reference has yet to read. */
  private String rest;

  private DecoderFuzz(String text) {
    rest = text;
  }

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    if (input.length < 3) return;
    int max = 1 + (input[1] & 0x3f);
    int size = 1 + (input[2] & 7);
    DecoderFuzz fuzz = new DecoderFuzz(text(input).substring(3));
    switch (input[0] & 3) {
      case 0 -> fuzz.compare(() -> Decoder.lines(max), () -> fuzz.line(max));
      case 1 ->
          fuzz.compare(() -> Decoder.lengthPrefixed(size, max), () -> fuzz.prefixed(size, max));
      case 2 -> {
        String end = fuzz.take(size);
        if (end != null) {
          fuzz.compare(() -> Decoder.delimited(bytes(end), max), () -> fuzz.before(end, max));
        }
      }
      default -> fuzz.compare(commands()::newInstance, fuzz::command);
    }
  }

  /** The kv example is not on the tests' class path. */
  private static Constructor<?> commands() throws Exception {
    if (commands == null) {
      URL[] tools = {new File("target/tools-classes").toURI().toURL()};
      Class<?> type = new URLClassLoader(tools).loadClass("dev.spindle.tools.kv.CommandDecoder");
      commands = type.getDeclaredConstructor();
      commands.setAccessible(true);
    }
    return commands;
  }

  private void compare(Callable<?> decoder, Supplier<Object> reference) throws Exception {
    byte[] stream = bytes(rest);
    List<Object> expected = new ArrayList<>();
    while (!rest.isEmpty() && !expected.contains(FAILURE)) {
      Object message = reference.get();
      expected.add(message == null ? FAILURE : message);
    }
    assertThat(decode((Decoder<?>) decoder.call(), stream, () -> stream.length))
        .isEqualTo(expected);
    assertThat(decode((Decoder<?>) decoder.call(), stream, Fuzz.pieces(stream)))
        .isEqualTo(expected);
  }

  private static List<Object> decode(Decoder<?> decoder, byte[] stream, IntSupplier sizes) {
    List<Object> messages = new ArrayList<>();
    try {
      for (int from = 0, to = 0; to < stream.length; ) {
        to = Math.min(stream.length, to + sizes.getAsInt());
        Input in = Input.of(Arrays.copyOfRange(stream, from, to));
        while (!in.isEmpty()) {
          Object message = decoder.decode(in);
          if (message == null && to < stream.length) break;
          if (message == null) message = decoder.decodeLast(in);
          if (message == null) throw new ProtocolException("truncated");
          messages.add(comparable(message));
        }
        from = to - in.size();
      }
    } catch (ProtocolException e) {
      messages.add(FAILURE);
    }
    return messages;
  }

  private static Object comparable(Object message) {
    if (message instanceof List<?> all) return all.stream().map(DecoderFuzz::comparable).toList();
    return message instanceof byte[] raw ? text(raw) : message;
  }

  private String take(long count) {
    if (count > rest.length()) return null;
    String taken = rest.substring(0, (int) count);
    rest = rest.substring((int) count);
    return taken;
  }

  private String before(String end, int max) {
    int at = rest.indexOf(end);
    return at < 0 || at > max ? null : take(at + end.length()).substring(0, at);
  }

  private String anyLine() {
    if (!rest.contains("\n")) return take(rest.length());
    return before("\n", Integer.MAX_VALUE).replaceFirst("\r\\z", "");
  }

  private String line(int max) {
    String line = anyLine();
    return line.length() > max ? null : new String(bytes(line), UTF_8);
  }

  private String prefixed(int size, int max) {
    String prefix = take(size);
    if (prefix == null) return null;
    BigInteger length = new BigInteger(1, bytes(prefix));
    return length.compareTo(BigInteger.valueOf(max)) > 0 ? null : take(length.longValue());
  }

  private Matcher match(Pattern pattern) {
    Matcher found = pattern.matcher(rest);
    return found.lookingAt() && take(found.end()) != null ? found : null;
  }

  private List<String> command() {
    if (!rest.startsWith("*")) return new DecoderFuzz(anyLine().replaceFirst("^\\s+", "")).words();
    Matcher array = match(ARRAY);
    if (array == null) return null;
    List<String> words = new ArrayList<>();
    while (words.size() < Integer.parseInt(array.group(1))) {
      Matcher bulk = match(BULK);
      String word = bulk == null ? null : take(Integer.parseInt(bulk.group(1)));
      if (word == null || !"\r\n".equals(take(2))) return null;
      words.add(word);
    }
    return words;
  }

  private List<String> words() {
    List<String> words = new ArrayList<>();
    while (!rest.isEmpty()) {
      Matcher word = match(WORD);
      if (word == null) return null;
      String quoted = word.group(3) == null ? "" : word.group(3).replace("\\'", "'");
      words.add(word.group(1) + (word.group(2) == null ? quoted : unescape(word.group(2))));
    }
    return words;
  }

  private static String unescape(String text) {
    return ESCAPE
        .matcher(text)
        .replaceAll(found -> {
          if (found.group(1) != null) {
            return Matcher.quoteReplacement("" + (char) Integer.parseInt(found.group(1), 16));
          }
          int known = "nrtba".indexOf(found.group(2));
          return known < 0
              ? Matcher.quoteReplacement(found.group(2))
              : "" + "\n\r\t\b\7".charAt(known);
        });
  }

  private static String text(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }

  private static byte[] bytes(String text) {
    return text.getBytes(ISO_8859_1);
  }
}
