package dev.spindle.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;

/** Counts a server's system calls with {@code strace -c}. */
final class Strace {
  private static final double RAREST_SHOWN = 0.001;

  private Strace() {}

  /** Describes the calls per operation or, where ptrace is not allowed, why it cannot. */
  static String count(Contestant contestant, Duration duration)
      throws IOException, InterruptedException {
    List<String> command = Words.of("strace -f -c -S calls -U calls,name -p " + contestant.pid());
    try (Child strace = new Child("strace", Child.Core.LOAD, command)) {
      try {
        strace.await(() -> strace.errors().contains(" attached"));
      } catch (IOException e) {
        return "not counted, because " + e.getMessage();
      }
      long operations = contestant.run(duration).slice().operations();
      strace.signal("INT");
      strace.await(() -> strace.errors().contains(" total"));
      return describe(strace.errors(), operations);
    }
  }

  private static String describe(String summary, long operations) {
    StringJoiner calls = new StringJoiner(", ", "", ".");
    for (String line : summary.lines().filter(l -> l.matches(" *\\d+ +\\w+ *")).toList()) {
      List<String> columns = Words.of(line);
      double each = Double.parseDouble(columns.get(0)) / operations;
      if (each >= RAREST_SHOWN) calls.add(columns.get(1) + " " + Report.number(each));
    }
    return calls.toString();
  }
}
