package dev.spindle.bench;

import java.util.List;

/** The median of some samples, with their quartiles and range. All are NaN if there are none. */
record Spread(double least, double lower, double median, double upper, double most) {
  static Spread of(List<Double> samples) {
    double[] sorted = samples.stream().mapToDouble(Double::doubleValue).sorted().toArray();
    return new Spread(
        at(sorted, 0), at(sorted, 0.25), at(sorted, 0.5), at(sorted, 0.75), at(sorted, 1));
  }

  boolean isKnown() {
    return !Double.isNaN(median);
  }

  String quartiles() {
    return between(lower, upper);
  }

  String range() {
    return between(least, most);
  }

  private String between(double from, double to) {
    return least < most ? Report.number(from) + " to " + Report.number(to) : "";
  }

  private static double at(double[] sorted, double fraction) {
    if (sorted.length == 0) return Double.NaN;
    double rank = fraction * (sorted.length - 1);
    return (sorted[(int) Math.floor(rank)] + sorted[(int) Math.ceil(rank)]) / 2;
  }
}
