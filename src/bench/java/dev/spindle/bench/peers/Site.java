package dev.spindle.bench.peers;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** What the HTTP peers serve, to match Spindle's http command. Any other target echoes the body. */
final class Site {
  static final String PLAINTEXT = "/plaintext";
  static final String FILES = "/files/";
  static final byte[] GREETING = "Hello, World!".getBytes(US_ASCII);

  private static final DateTimeFormatter DATE_FORMAT =
      DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.US)
          .withZone(ZoneOffset.UTC);

  private static volatile byte[] date = now();

  private Site() {}

  /** Refreshes the Date header each second, so that no request pays for formatting it. */
  @SuppressWarnings("FutureReturnValueIgnored") // It runs until the process ends.
  static void startClock() {
    Executors.newSingleThreadScheduledExecutor()
        .scheduleAtFixedRate(() -> date = now(), 1, 1, TimeUnit.SECONDS);
  }

  static byte[] date() {
    return date;
  }

  private static byte[] now() {
    return DATE_FORMAT.format(Instant.now()).getBytes(US_ASCII);
  }
}
