package dev.spindle.bench;

/** What can be measured of a server. Tables have their columns in this order. */
enum Metric {
  RATE("ops/s", true),
  PER_CPU("ops/CPU s", true),
  P50("us p50", false),
  P90("us p90", false),
  P99("us p99", false),
  P999("us p99.9", false),
  LATE("us sent late, p99", false),
  BULK("bulk MB/s", true),
  BUSY("% of a core", false),
  CPU("CPU us/op", false),
  USER_CPU("user us/op", false),
  ALLOCATED("B allocated/op", false),
  HEAP("heap B/connection", false),
  RESIDENT("resident B/connection", false),
  FIRST_ECHO("ms to first echo", false),
  NANOS("ns/op", false);

  final String label;
  final boolean moreIsBetter;

  Metric(String label, boolean moreIsBetter) {
    this.label = label;
    this.moreIsBetter = moreIsBetter;
  }
}
