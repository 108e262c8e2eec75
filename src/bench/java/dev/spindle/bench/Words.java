package dev.spindle.bench;

import java.util.List;

/** Splits a command line at its spaces. There is no quoting, so paths in it are relative. */
final class Words {
  private Words() {}

  static List<String> of(String line) {
    return List.of(line.strip().split(" +", -1));
  }
}
