package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What a model tells its operator. Any thread may use it. */
final class Notices {
  private static final Set<String> TOLD = ConcurrentHashMap.newKeySet();

  private Notices() {}

  static void ready(Address address) {
    System.out.println("listening on " + address);
  }

  /** Tells of a trouble the first time only: a server that has given out meets it constantly. */
  static void once(String trouble) {
    if (TOLD.add(trouble)) System.err.println("spindle: " + trouble);
  }
}
