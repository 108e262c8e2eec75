package dev.spindle.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** A Markdown table, padded to read well in a terminal. With no rows it is empty text. */
final class Table {
  private final List<String> header;
  private final List<List<String>> rows = new ArrayList<>();
  private final int[] widths;

  Table(List<String> header) {
    this.header = header;
    this.widths = header.stream().mapToInt(String::length).toArray();
  }

  void add(List<String> row) {
    rows.add(row);
    for (int i = 0; i < widths.length; i++) widths[i] = Math.max(widths[i], row.get(i).length());
  }

  @Override
  public String toString() {
    if (rows.isEmpty()) return "";
    StringBuilder text = new StringBuilder("\n");
    append(text, header);
    append(text, IntStream.of(widths).mapToObj("-"::repeat).toList());
    rows.forEach(row -> append(text, row));
    return text.toString();
  }

  private void append(StringBuilder text, List<String> row) {
    for (int i = 0; i < widths.length; i++) {
      text.append("| ").append(row.get(i)).append(" ".repeat(widths[i] - row.get(i).length() + 1));
    }
    text.append("|\n");
  }
}
