package dev.spindle.tools;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class KvTest {
  private static Child server;

  @BeforeAll
  static void start() throws Exception {
    server = Child.tool("kv", "--listen", "0", "--loops", "2");
  }

  @AfterAll
  static void stop() throws Exception {
    assertThat(server.err()).isEmpty();
    server.close();
  }

  private static String run(String program, String words) throws Exception {
    List<String> command =
        new ArrayList<>(List.of(Child.find(program), "-p", "" + server.address().port()));
    command.addAll(List.of(words.split(" ")));
    try (Child client = new Child(Map.of(), command)) {
      return client.succeed().strip();
    }
  }

  private static String cli(String words) throws Exception {
    return run("redis-cli", words);
  }

  private static String raw(Address address, String request, int piece) throws Exception {
    try (Socket socket = Rig.connect(address)) {
      byte[] bytes = request.getBytes(ISO_8859_1);
      for (int at = 0; at < bytes.length; at += piece) {
        socket.getOutputStream().write(bytes, at, Math.min(piece, bytes.length - at));
      }
      socket.shutdownOutput();
      return new String(socket.getInputStream().readAllBytes(), ISO_8859_1);
    }
  }

  private static String set(String key, String value, String option) {
    return "*"
        + (option.isEmpty() ? 3 : 5)
        + "\r\n$3\r\nSET\r\n$"
        + key.length()
        + "\r\n"
        + key
        + "\r\n$"
        + value.length()
        + "\r\n"
        + value
        + "\r\n"
        + (option.isEmpty() ? "" : "$2\r\nPX\r\n$1\r\n" + option + "\r\n");
  }

  @Test
  void redisCliRunsEveryCommand() throws Exception {
    assertThat(cli("PING")).isEqualTo("PONG");
    assertThat(cli("set n -2")).isEqualTo("OK");
    assertThat(cli("INCR n")).isEqualTo("-1");
    assertThat(cli("SET n 5 NX")).isEmpty();
    assertThat(cli("SET word hello EX 1000")).isEqualTo("OK");
    assertThat(cli("GET word")).isEqualTo("hello");
    assertThat(cli("INCR word")).contains("not an integer");
    assertThat(cli("SET word hello EX 0")).contains("invalid expire time");
    assertThat(cli("GET")).contains("wrong number of arguments for 'get'");
    assertThat(cli("DEL n word nothing")).isEqualTo("2");
    assertThat(cli("GET n")).isEmpty();
  }

  @Test
  void aCommandMayHaveManyArgumentsAndAValueAnyLength() throws Exception {
    StringBuilder request = new StringBuilder();
    StringBuilder replies = new StringBuilder();
    StringBuilder delete = new StringBuilder("*21\r\n$3\r\nDEL\r\n");
    for (int length = 95; length < 115; length++) {
      String key = "many" + length;
      String value = "v".repeat(length);
      request.append(set(key, value, "")).append("get " + key + "\r\n");
      replies.append("+OK\r\n$" + length + "\r\n" + value + "\r\n");
      delete.append("$" + key.length() + "\r\n" + key + "\r\n");
    }
    for (int piece : new int[] {1, 10_000}) {
      assertThat(raw(server.address(), request + "" + delete, piece))
          .isEqualTo(replies + ":20\r\n");
    }
  }

  @Test
  void unfinishedCommandsTakeNoHeap() throws Exception {
    byte[] start = ("*1048576\r\n" + "$0\r\n\r\n".repeat(530_000)).getBytes(ISO_8859_1);
    List<Socket> clients = new ArrayList<>();
    try (Child small =
        Child.java("-Xmx64m", "-jar", Child.TOOLS_JAR, "kv", "--listen", "0", "--loops", "1")) {
      for (int i = 0; i < 10; i++) {
        clients.add(Rig.connect(small.address()));
        clients.get(i).getOutputStream().write(start);
      }
      assertThat(raw(small.address(), set("k", "v".repeat(8 << 20), ""), 1 << 20))
          .isEqualTo("+OK\r\n");
      assertThat(small.err()).doesNotContain("OutOfMemoryError");
    } finally {
      for (Socket client : clients) client.close();
    }
  }

  @Test
  void commandsWhoseClientsShareMemoryRefuseWorkerProcesses() throws Exception {
    for (String command : List.of("kv", "chat")) {
      try (Child refused = Child.tool(command, "--listen", "0", "--processes", "2")) {
        assertThat(refused.exitCode()).isNotZero();
        assertThat(refused.err()).hasLineCount(1).contains("--processes does not suit");
      }
    }
  }

  @Test
  void aKeyExpires() throws Exception {
    assertThat(cli("SET brief x PX 30")).isEqualTo("OK");
    Await.until("it has gone", () -> cli("GET brief").isEmpty());
  }

  @Test
  void redisBenchmarkLosesNoIncrementOnTwoLoops() throws Exception {
    assertThat(run("redis-benchmark", "-t ping,set,get,incr -n 3200 -P 16 -c 4 -q"))
        .contains("PING_INLINE", "GET");
    assertThat(cli("GET counter:__rand_int__")).isEqualTo("3200");
  }

  @Test
  void binaryAndTypedCommandsWorkAByteAtATime() throws Exception {
    String request = set("k", "a\r\n\0\377", "") + "\r\nget k\nSET t \"two words\"\r\nGET t";
    assertThat(raw(server.address(), request, 1))
        .isEqualTo("+OK\r\n$5\r\na\r\n\0\377\r\n+OK\r\n$9\r\ntwo words\r\n");
  }

  @Test
  void typedCommandsTakeQuotesAndEscapesAsRedisDoes() throws Exception {
    String typed = "PING \"\\x41\\n\\\"\\xZ\"\nPING a'\\'\\n'\nPING \"a\"b\nPING\n";
    assertThat(raw(server.address(), typed, 99))
        .isEqualTo(
            "$5\r\nA\n\"xZ\r\n$4\r\na'\\n\r\n-ERR Protocol error: unbalanced quotes in request\r\n");
  }

  @Test
  void badInputGetsAnErrorAfterTheEarlierReplies() throws Exception {
    assertThat(raw(server.address(), "PING\r\n*1\r\n$4\r\na\r\nb\r\n*1\r\n$999999999\r\n", 99))
        .matches(
            "\\+PONG\r\n-ERR unknown command 'a  b'\r\n-ERR Protocol error: a command may have .*\r\n");
  }

  @Test
  void aFullStoreRefusesUntilExpiredKeysAreSwept() throws Exception {
    try (Child small = Child.java("-Xmx32m", "dev.spindle.tools.Main", "kv", "--listen", "0")) {
      String value = "x".repeat(100_000);
      Address address = small.address();
      for (int i = 0; i < 100; i++) raw(address, set("brief" + i, value, "1"), 1 << 20);
      int[] stored = {0};
      Await.until(
          "more fit than were left room for",
          () -> {
            if (raw(address, set("key" + stored[0], value, ""), 1 << 20).equals("+OK\r\n")) {
              stored[0]++;
            }
            return stored[0] == 140;
          });
      assertThat(raw(address, set("large", value.repeat(30), ""), 1 << 20)).startsWith("-OOM");
    }
  }
}
