package dev.spindle.bench;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.knowm.xchart.CategoryChart;
import org.knowm.xchart.ChartEncoder;
import org.knowm.xchart.XYChart;
import org.knowm.xchart.XYSeries;
import org.knowm.xchart.style.AxesChartStyler;
import org.knowm.xchart.style.markers.Marker;
import org.knowm.xchart.style.markers.SeriesMarkers;

/** Lines on logarithmic axes, or bars, as SVG. A model has the same look in every chart. */
final class Chart {
  private static final int WIDTH = 900;
  private static final int HEIGHT = 480;

  /** In the order of {@link Models#NAMES}. */
  private static final int[] COLOURS = {
    0x7f7f7f, 0xd62728, 0xff7f0e, 0x8c564b, 0xe377c2, 0xbcbd22, 0x2ca02c, 0x17becf, 0x9467bd,
    0x000000, 0x00796b, 0x1f4fe0
  };

  private static final List<Marker> MARKERS =
      List.of(
          SeriesMarkers.CIRCLE,
          SeriesMarkers.SQUARE,
          SeriesMarkers.DIAMOND,
          SeriesMarkers.TRIANGLE_UP,
          SeriesMarkers.TRIANGLE_DOWN,
          SeriesMarkers.CROSS,
          SeriesMarkers.PLUS);
  private static final Pattern GEOMETRY = Pattern.compile(" (d|points|c?[xy][12]?)=\"[^\"]*\"");
  private static final Pattern FRACTION = Pattern.compile("\\d+\\.\\d+(E-?\\d+)?");

  private final XYChart chart = new XYChart(WIDTH, HEIGHT);
  private final Map<String, Map<Double, Double>> lines = new LinkedHashMap<>();
  private final Map<String, String> remarks = new HashMap<>();

  Chart(String title, String across, String up) {
    chart.setTitle(title);
    chart.setXAxisTitle(across);
    chart.setYAxisTitle(up);
  }

  /** Adds a point, unless it is unknown or has no place on a logarithmic axis. */
  void add(String line, double x, double y) {
    if (y > 0 && Double.isFinite(y)) lines.computeIfAbsent(line, name -> new TreeMap<>()).put(x, y);
  }

  /** Says in the legend why a line ends early. */
  void remark(String line, String remark) {
    remarks.put(line, " (" + remark + ")");
  }

  /** Writes the chart, and returns the Markdown that shows it. */
  String save(String name) throws IOException {
    if (lines.isEmpty()) return "";
    style(chart.getStyler());
    chart.getStyler().setXAxisLogarithmic(true).setYAxisLogarithmic(true).setMarkerSize(9);
    DoubleSummaryStatistics range = new DoubleSummaryStatistics();
    lines.values().forEach(points -> points.values().forEach(range::accept));
    // Whole decades, since only those are labelled.
    chart.getStyler().setYAxisMin(Math.pow(10, Math.floor(Math.log10(range.getMin()))));
    chart.getStyler().setYAxisMax(Math.pow(10, Math.floor(Math.log10(range.getMax())) + 1));
    lines.forEach(this::draw);
    return write(chart, name);
  }

  static String bars(String name, String title, String unit, Map<String, Double> values)
      throws IOException {
    if (values.isEmpty()) return "";
    CategoryChart bars = new CategoryChart(WIDTH, HEIGHT);
    bars.setTitle(title);
    bars.setYAxisTitle(unit);
    style(bars.getStyler());
    bars.getStyler().setXAxisLabelRotation(values.size() > 5 ? 90 : 0).setLegendVisible(false);
    bars.getStyler().setXAxisLabelAlignmentVertical(AxesChartStyler.TextAlignment.Right);
    bars.getStyler().setYAxisMin(0.0);
    bars.addSeries(unit, new ArrayList<>(values.keySet()), new ArrayList<>(values.values()))
        .setFillColor(new Color(0x4878b0));
    return write(bars, name);
  }

  private void draw(String line, Map<Double, Double> points) {
    XYSeries series =
        chart.addSeries(
            line + remarks.getOrDefault(line, ""),
            new ArrayList<>(points.keySet()),
            new ArrayList<>(points.values()));
    int model = Models.NAMES.indexOf(line.equals("callbacks") ? "epoll" : line);
    if (model < 0) {
      // A prediction is a pale band, so that the measurements that lie on it still show.
      int shade = chart.getSeriesCollection().size() % 2 == 0 ? 0x808080 : 0xffa000;
      series.setMarker(SeriesMarkers.NONE).setLineStyle(new BasicStroke(9));
      series.setLineColor(new Color(0x40000000 | shade, true));
      return;
    }
    Color colour = new Color(COLOURS[model]);
    series.setMarker(MARKERS.get(model % MARKERS.size())).setMarkerColor(colour);
    // Dashes of different lengths let lines that coincide show through each other.
    float[] dashes = {3 + 4 * (model % 4), model < 3 ? 0 : 5};
    series.setLineColor(colour);
    series.setLineStyle(
        new BasicStroke(2, BasicStroke.CAP_BUTT, BasicStroke.JOIN_ROUND, 1, dashes, 0));
  }

  private static void style(AxesChartStyler styler) {
    Font font = new Font(Font.SANS_SERIF, Font.PLAIN, 13);
    styler.setChartBackgroundColor(Color.WHITE).setLegendBorderColor(Color.WHITE);
    styler.setLegendFont(font).setChartTitleFont(font.deriveFont(Font.BOLD, 15));
    styler.setAxisTickLabelsFont(font).setAxisTitleFont(font);
    styler.setPlotGridLinesColor(new Color(0xe8e8e8)).setPlotGridLinesStroke(new BasicStroke(1));
    styler.setLocale(Locale.ROOT).setDecimalPattern("#,##0.###");
  }

  private static String write(org.knowm.xchart.internal.chartpart.Chart<?, ?> chart, String name)
      throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    ChartEncoder.saveChart(chart, bytes, "svg");
    // Letters are drawn as outlines, whose sixteen digits a coordinate are most of the file.
    String svg =
        GEOMETRY
            .matcher(bytes.toString(StandardCharsets.UTF_8))
            .replaceAll(path -> FRACTION.matcher(path.group()).replaceAll(n -> rounded(n.group())));
    Files.writeString(
        Comparison.FOLDER.resolve(name + ".svg"), svg.replaceAll(" ([MLQCZ])(?=[-\\d \"])", "$1"));
    return "\n![" + chart.getTitle() + "](" + name + ".svg)\n";
  }

  private static String rounded(String number) {
    return new BigDecimal(number)
        .setScale(1, RoundingMode.HALF_UP)
        .stripTrailingZeros()
        .toPlainString();
  }
}
