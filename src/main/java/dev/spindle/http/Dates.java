package dev.spindle.http;

import java.time.Instant;
import java.time.Year;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoField;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** HTTP's dates, in whole seconds. Any thread. */
final class Dates {
  private static final DateTimeFormatter CURRENT =
      DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.US);

  private Dates() {}

  static String format(long epochSecond) {
    return CURRENT.format(Instant.ofEpochSecond(epochSecond).atOffset(ZoneOffset.UTC));
  }

  /** Reads any of the three forms of RFC 9110. Returns null for anything else. */
  static @Nullable Long parse(String text) {
    try {
      return formOf(text).withZone(ZoneOffset.UTC).parse(text, Instant::from).getEpochSecond();
    } catch (DateTimeParseException e) {
      return null;
    }
  }

  private static DateTimeFormatter formOf(String text) {
    int comma = text.indexOf(',');
    if (comma == 3) return DateTimeFormatter.RFC_1123_DATE_TIME;
    if (comma < 0) return DateTimeFormatter.ofPattern("EEE MMM ppd HH:mm:ss yyyy", Locale.US);
    return new DateTimeFormatterBuilder()
        .appendPattern("EEEE, dd-MMM-")
        .appendValueReduced(ChronoField.YEAR, 2, 2, Year.now(ZoneOffset.UTC).getValue() - 49)
        .appendPattern(" HH:mm:ss 'GMT'")
        .toFormatter(Locale.US);
  }
}
