package dev.spindle.bench;

import java.util.List;
import java.util.Locale;

/**
 * The summary as SVG: a row for each ratio, on a logarithmic axis. Where less is better the ratio
 * is inverted, so that further right is always better for Spindle.
 */
final class RatioChart {
  private static final int WIDTH = 900;
  private static final int TOP = 84;
  private static final int ROW = 17;
  private static final int LEVEL_X = 640;
  private static final int DOUBLING = 70;
  private static final int MOST_DOUBLINGS = 3;

  private final StringBuilder svg = new StringBuilder();

  private RatioChart() {}

  static String of(List<Score> scores, String setting) {
    List<Score> rows =
        scores.stream().filter(s -> !s.peer().isEmpty() && s.value().isKnown()).toList();
    return new RatioChart().draw(rows, setting);
  }

  private String draw(List<Score> rows, String setting) {
    int bottom = TOP + ROW * rows.size();
    add("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'", WIDTH, bottom + 30);
    add(" font-family='sans-serif' font-size='11'>");
    add("<rect width='100%%' height='100%%' fill='white'/>");
    text(8, 22, "font-size='15' font-weight='bold'", "How many times better than the peer");
    text(
        8,
        40,
        "",
        "Dot: median, blue if the target is met and red if not. Line: quartiles. Black tick: target. Times and sizes are inverted.");
    text(8, 56, "fill='#555'", setting);
    for (int power = -MOST_DOUBLINGS; power <= MOST_DOUBLINGS; power++) {
      int x = LEVEL_X + power * DOUBLING;
      line(x, TOP, x, bottom, power == 0 ? "#888" : "#e4e4e4", 1);
      String label = power < 0 ? "1/" + (1 << -power) : String.valueOf(1 << power);
      text(x, TOP - 6, "text-anchor='middle'", label);
      text(x, bottom + 15, "text-anchor='middle'", label);
    }
    for (int i = 0; i < rows.size(); i++) {
      Score score = rows.get(i);
      int top = TOP + ROW * i;
      if (i == 0 || !score.work().equals(rows.get(i - 1).work())) {
        line(8, top, WIDTH - 8, top, "#e4e4e4", 1);
        text(8, top + 12, "font-weight='bold'", score.work().replaceFirst(":.*", ""));
      }
      row(score, top + ROW / 2);
    }
    return svg + "</svg>\n";
  }

  private void row(Score score, int y) {
    String colour = score.isMet() ? "#1f5fbf" : "#d62728";
    Spread value = score.value();
    text(140, y + 4, "", score.comparison() + ", " + score.metric().label);
    line(x(score, value.lower()), y, x(score, value.upper()), y, colour, 2);
    line(x(score, score.bound()), y - 6, x(score, score.bound()), y + 6, "black", 2);
    add("<circle cx='%d' cy='%d' r='3.5' fill='%s'/>", x(score, value.median()), y, colour);
    String figure = String.format(Locale.ROOT, "%.2f", advantage(score, value.median()));
    text(WIDTH - 8, y + 4, "text-anchor='end' fill='" + colour + "'", figure);
  }

  private static double advantage(Score score, double ratio) {
    return score.metric().moreIsBetter ? ratio : 1 / ratio;
  }

  /** What lies beyond the axis is drawn at its end. */
  private static long x(Score score, double ratio) {
    double doublings = Math.log(advantage(score, ratio)) / Math.log(2);
    return LEVEL_X + Math.round(DOUBLING * Math.clamp(doublings, -MOST_DOUBLINGS, MOST_DOUBLINGS));
  }

  private void line(long x1, long y1, long x2, long y2, String colour, int width) {
    add("<path d='M%d %dL%d %d' stroke='%s' stroke-width='%d'/>", x1, y1, x2, y2, colour, width);
  }

  private void text(int x, int y, String attributes, String text) {
    String escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    add("<text x='%d' y='%d' %s>%s</text>", x, y, attributes, escaped);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
