package dev.spindle.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** A process of clients that counts who is served. native/bench/crowd.c describes the commands. */
record Crowd(Child process) {
  /** The end of an offer, over which its completions are counted. */
  static final Duration WINDOW = Duration.ofSeconds(2);

  /**
   * What came of a command. A time that is not known is NaN.
   *
   * @param answered exchanges whose reply was checked
   * @param failed exchanges that were refused, reset or cut short
   * @param unanswered exchanges still waiting at the end
   * @param held clients that have been served, are still connected and are owed nothing
   * @param inWindow exchanges that ended within {@link #WINDOW}
   * @param inFlight exchanges under way when an offer ended
   * @param seconds until the last exchange ended
   */
  record Tally(
      long answered,
      long failed,
      long unanswered,
      long held,
      long inWindow,
      long inFlight,
      double seconds,
      double medianMillis,
      double p99Millis,
      double maxMillis) {
    double perSecond() {
      return answered == 0 ? 0 : answered / seconds;
    }
  }

  /** Starts a crowd on the addresses 127.NETWORK.0.*. */
  static Crowd of(Scope scope, Scope.Running server, int network) throws IOException {
    String name = server.server().name() + "-crowd-" + network;
    String command = "target/bench-bin/crowd " + server.port() + " " + network;
    return new Crowd(scope.spawn(name, Child.Core.LOAD, Words.of(command)));
  }

  Tally hold(int count, Duration limit) throws IOException, InterruptedException {
    process.writeLine("hold " + count + " " + limit.toMillis());
    return tally();
  }

  Tally repeat(int count, Duration time) throws IOException, InterruptedException {
    process.writeLine("repeat " + count + " " + time.toMillis());
    return tally();
  }

  Tally visit(int count, int atOnce, Duration limit) throws IOException, InterruptedException {
    process.writeLine("visit " + count + " " + limit.toMillis() + " " + atOnce);
    return tally();
  }

  /** Returns at once, so that the server can be watched; {@link #tally} waits for the end. */
  void offer(int perSecond, Duration time, Duration patience) throws IOException {
    long count = perSecond * time.toMillis() / 1000;
    process.writeLine("offer " + count + " " + time.toMillis() + " " + patience.toMillis());
  }

  Tally tally() throws IOException, InterruptedException {
    Map<String, Long> values = new HashMap<>();
    for (String word : Words.of(process.readLine())) {
      String[] pair = word.split("=", 2);
      values.put(pair[0], Long.valueOf(pair[1]));
    }
    return new Tally(
        value(values, "answered"),
        value(values, "failed"),
        value(values, "unanswered"),
        value(values, "held"),
        value(values, "window"),
        value(values, "flight"),
        value(values, "ns") / 1e9,
        millis(value(values, "p50")),
        millis(value(values, "p99")),
        millis(value(values, "max")));
  }

  private static long value(Map<String, Long> values, String name) throws IOException {
    Long value = values.get(name);
    if (value == null) throw new IOException("the crowd did not report " + name);
    return value;
  }

  private static double millis(long nanos) {
    return nanos < 0 ? Double.NaN : nanos / 1e6;
  }
}
