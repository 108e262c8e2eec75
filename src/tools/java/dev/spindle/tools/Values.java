package dev.spindle.tools;

import dev.spindle.sys.Address;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** Reads the values of options. */
final class Values {
  private static final Pattern DURATION = Pattern.compile("(\\d*\\.?\\d+) *([a-zµμ]+)");
  private static final Map<String, Double> NANOS =
      Map.of(
          "ns", 1.0, "us", 1e3, "µs", 1e3, "μs", 1e3, "ms", 1e6, "s", 1e9, "m", 60e9, "h", 3600e9);

  private Values() {}

  static Address address(String text) {
    try {
      return Address.parse(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }

  static Duration duration(String text) {
    if (text.strip().equals("0")) return Duration.ZERO;
    Matcher parts = DURATION.matcher(text.strip());
    Double unit = parts.matches() ? NANOS.get(parts.group(2)) : null;
    if (unit == null) {
      throw new TypeConversionException(
          "'" + text + "' is not a time: write a number and ns, us, ms, s, m or h, as in 50us");
    }
    return Duration.ofNanos(Math.round(Double.parseDouble(parts.group(1)) * unit));
  }
}
