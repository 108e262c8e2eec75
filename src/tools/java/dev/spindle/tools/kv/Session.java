package dev.spindle.tools.kv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.spindle.buffer.Input;
import dev.spindle.net.Connection;
import dev.spindle.net.Handler;
import java.net.ProtocolException;
import java.util.List;
import java.util.Locale;

/** Carries out one client's commands. */
public final class Session implements Handler {
  private static final byte[] OK = bytes("+OK\r\n");
  private static final byte[] PONG = bytes("+PONG\r\n");
  private static final byte[] NIL = bytes("$-1\r\n");
  private static final byte[] CRLF = bytes("\r\n");
  private static final String[] KEYWORDS = {
    "GET", "SET", "INCR", "DEL", "PING", "QUIT", "EX", "PX", "NX", "XX"
  };
  private static final int MAX_QUOTED = 64;
  private static final int NUMBER_BYTES = 24;

  private final Store store;
  private final CommandDecoder decoder = new CommandDecoder();

  /** Room for a line with a number, which ends at {@link #NUMBER_BYTES}, and for a short value. */
  private final byte[] line = new byte[128];

  public Session(Store store) {
    this.store = store;
  }

  @Override
  public void onData(Connection client, Input in) {
    take(client, in, false);
  }

  @Override
  public void onEnd(Connection client, Input rest) {
    if (!rest.isEmpty()) take(client, rest, true);
    client.close();
  }

  private void take(Connection client, Input in, boolean last) {
    try {
      List<byte[]> command = last ? decoder.decodeLast(in) : decoder.decode(in);
      if (command != null) run(client, command);
    } catch (ProtocolException e) {
      error(client, "ERR Protocol error: " + e.getMessage());
      client.close();
    }
  }

  @Override
  public void onShutdown(Connection client) {
    client.close();
  }

  private void run(Connection client, List<byte[]> command) {
    if (command.isEmpty()) return;
    try {
      switch (word(command.get(0))) {
        case "GET" -> get(client, expect(command, 1, 1));
        case "SET" -> set(client, expect(command, 2, 5));
        case "INCR" -> increment(client, text(expect(command, 1, 1).get(1)));
        case "DEL" -> delete(client, expect(command, 1, Integer.MAX_VALUE));
        case "PING" -> {
          if (expect(command, 0, 1).size() == 1) client.write(PONG);
          else bulk(client, command.get(1));
        }
        case "QUIT" -> {
          client.write(OK);
          client.close();
        }
        default -> throw new Refusal("ERR unknown command '" + quoted(command) + "'");
      }
    } catch (Refusal e) {
      error(client, String.valueOf(e.getMessage()));
    }
  }

  private void get(Connection client, List<byte[]> command) {
    Store.Entry entry = store.get(text(command.get(1)));
    if (entry == null) client.write(NIL);
    else bulk(client, entry.value);
  }

  /** SET key value [EX seconds | PX milliseconds] [NX | XX]. */
  private void set(Connection client, List<byte[]> command) {
    long expiry = Store.FOREVER;
    String condition = "";
    for (int i = 3; i < command.size(); i++) {
      String option = word(command.get(i));
      boolean timed = option.equals("EX") || option.equals("PX");
      if (timed && i + 1 < command.size() && expiry == Store.FOREVER) {
        expiry = expiry(integer(command.get(++i)), option.equals("EX") ? 1000 : 1);
      } else if ((option.equals("NX") || option.equals("XX")) && condition.isEmpty()) {
        condition = option;
      } else {
        throw new Refusal("ERR syntax error");
      }
    }
    String key = text(command.get(1));
    Store.Entry next = new Store.Entry(command.get(2), expiry);
    Store.Entry seen;
    do {
      seen = store.get(key);
      if (condition.equals(seen == null ? "XX" : "NX")) {
        client.write(NIL);
        return;
      }
    } while (!store.replace(key, seen, next));
    client.write(OK);
  }

  private static long expiry(long amount, long millisEach) {
    if (amount <= 0 || amount > Long.MAX_VALUE / 2 / millisEach) {
      throw new Refusal("ERR invalid expire time in 'set' command");
    }
    // The clock is rounded down, so one more keeps a key from going early.
    return Store.now() + amount * millisEach + 1;
  }

  private void increment(Connection client, String key) {
    while (true) {
      Store.Entry seen = store.get(key);
      long value = seen == null ? 0 : integer(seen.value);
      if (value == Long.MAX_VALUE) throw new Refusal("ERR increment or decrement would overflow");
      long expiry = seen == null ? Store.FOREVER : seen.expiry;
      if (store.replace(key, seen, new Store.Entry(bytes(Long.toString(value + 1)), expiry))) {
        number(client, ':', value + 1);
        return;
      }
    }
  }

  private void delete(Connection client, List<byte[]> command) {
    int deleted = 0;
    for (byte[] name : command.subList(1, command.size())) {
      String key = text(name);
      Store.Entry seen;
      do {
        seen = store.get(key);
      } while (!store.replace(key, seen, null));
      if (seen != null) deleted++;
    }
    number(client, ':', deleted);
  }

  private static List<byte[]> expect(List<byte[]> command, int least, int most) {
    if (command.size() - 1 >= least && command.size() - 1 <= most) return command;
    String name = quoted(command).toLowerCase(Locale.ROOT);
    throw new Refusal("ERR wrong number of arguments for '" + name + "' command");
  }

  /** Like Redis, this takes only the plain form: no plus sign and no leading zero. */
  private static long integer(byte[] digits) {
    try {
      long value = Long.parseLong(text(digits));
      if (Long.toString(value).length() == digits.length) return value;
    } catch (NumberFormatException _) {
      // Refused below.
    }
    throw new Refusal("ERR value is not an integer or out of range");
  }

  private void bulk(Connection client, byte[] value) {
    int end = NUMBER_BYTES + value.length + 2;
    if (end > line.length) {
      number(client, '$', value.length);
      client.write(value);
      client.write(CRLF);
      return;
    }
    int start = format('$', value.length);
    System.arraycopy(value, 0, line, NUMBER_BYTES, value.length);
    line[end - 2] = '\r';
    line[end - 1] = '\n';
    client.write(line, start, end - start);
  }

  private void number(Connection client, char kind, long value) {
    int start = format(kind, value);
    client.write(line, start, NUMBER_BYTES - start);
  }

  /** Returns where the line starts. */
  private int format(char kind, long value) {
    int at = NUMBER_BYTES;
    line[--at] = '\n';
    line[--at] = '\r';
    long rest = value;
    do {
      line[--at] = (byte) ('0' + Math.abs(rest % 10));
      rest /= 10;
    } while (rest != 0);
    if (value < 0) line[--at] = '-';
    line[--at] = (byte) kind;
    return at;
  }

  /** An error may quote the client, and a line break in it would start a reply of its own. */
  private static void error(Connection client, String message) {
    client.write(bytes("-" + message.replaceAll("[\r\n]", " ") + "\r\n"));
  }

  private static String quoted(List<byte[]> command) {
    byte[] name = command.get(0);
    return new String(name, 0, Math.min(name.length, MAX_QUOTED), ISO_8859_1);
  }

  /** Returns the keyword that some bytes spell in either case, or else an empty string. */
  private static String word(byte[] bytes) {
    for (String keyword : KEYWORDS) {
      if (keyword.length() != bytes.length) continue;
      int same = 0;
      while (same < bytes.length && (bytes[same] & ~0x20) == keyword.charAt(same)) same++;
      if (same == bytes.length) return keyword;
    }
    return "";
  }

  /** One character for each byte, so that a key may be any bytes. */
  private static String text(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }

  private static byte[] bytes(String text) {
    return text.getBytes(ISO_8859_1);
  }
}
