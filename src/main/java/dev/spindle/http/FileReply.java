package dev.spindle.http;

import dev.spindle.sys.OpenFile;
import java.time.Instant;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Answers with an open file, weighing conditions and a range in the order of RFC 9110 13.2.2. */
final class FileReply {
  private static final Pattern RANGE =
      Pattern.compile("bytes=[ \t]*+(\\d*+)-(\\d*+)", Pattern.CASE_INSENSITIVE);

  private final Exchange exchange;
  private final OpenFile file;
  private final String tag;
  private final long modified;
  private boolean handedOver;

  private FileReply(Exchange exchange, OpenFile file) {
    this.exchange = exchange;
    this.file = file;
    Instant changed = file.modified();
    long nanos = changed.getEpochSecond() * 1_000_000_000 + changed.getNano();
    tag = '"' + Long.toHexString(nanos) + '-' + Long.toHexString(file.size()) + '"';
    // Last-Modified may not be later than Date (RFC 9110 8.8.2.1).
    modified = Math.min(changed.getEpochSecond(), exchange.session.writer.epochSecond());
  }

  /** Sends a file, or a reply in its place, and sees to its closing. */
  static void send(Exchange exchange, OpenFile file, String name) {
    FileReply reply = new FileReply(exchange, file);
    try {
      reply.send(ContentTypes.of(name));
    } finally {
      if (!reply.handedOver) file.close();
    }
  }

  private void send(String type) {
    exchange.addHeader("ETag", tag).addHeader("Last-Modified", Dates.format(modified));
    if (failsPrecondition()) {
      exchange.respond(412);
    } else if (isCached()) {
      exchange.respond(304);
    } else {
      exchange.addHeader("Accept-Ranges", "bytes").addHeader("X-Content-Type-Options", "nosniff");
      if (!sendRange(type)) sendPart(200, type, 0, file.size());
    }
  }

  private boolean failsPrecondition() {
    List<String> tags = exchange.headers("If-Match");
    if (!tags.isEmpty()) return !names(tags, tag);
    Long since = date("If-Unmodified-Since");
    return since != null && modified > since;
  }

  private boolean isCached() {
    List<String> tags = exchange.headers("If-None-Match");
    if (!tags.isEmpty()) return names(tags, tag) || names(tags, "W/" + tag);
    Long since = date("If-Modified-Since");
    return since != null && modified <= since;
  }

  /** Several dates count as none (RFC 9110 13.1.3 and 13.1.4). */
  private @Nullable Long date(String name) {
    List<String> dates = exchange.headers(name);
    return dates.size() == 1 ? Dates.parse(dates.getFirst()) : null;
  }

  /** A tag may hold commas, but no quote, so no part of another tag can pass for the wanted one. */
  private static boolean names(List<String> lines, String wanted) {
    if (lines.contains("*")) return true;
    for (String each : String.join(",", lines).split(",", -1)) {
      if (each.strip().equals(wanted)) return true;
    }
    return false;
  }

  /** Returns false if the whole file is due: a range that is malformed, or several, is ignored. */
  private boolean sendRange(String type) {
    List<String> lines = exchange.headers("Range");
    if (lines.size() != 1 || exchange.head || file.size() == 0 || !isSameVersion()) return false;
    Matcher range = RANGE.matcher(lines.getFirst());
    if (!range.matches()) return false;
    boolean suffix = range.group(1).isEmpty();
    boolean open = range.group(2).isEmpty();
    if (suffix && open) return false;
    long size = file.size();
    long first = suffix ? Math.max(0, size - number(range.group(2))) : number(range.group(1));
    long last = suffix || open ? Long.MAX_VALUE : number(range.group(2));
    if (last < first) return false;
    if (first >= size) {
      exchange.addHeader("Content-Range", "bytes */" + size).respond(416);
    } else {
      last = Math.min(last, size - 1);
      exchange.addHeader("Content-Range", "bytes " + first + "-" + last + "/" + size);
      sendPart(206, type, first, last - first + 1);
    }
    return true;
  }

  private boolean isSameVersion() {
    return exchange.headers("If-Range").stream()
        .allMatch(version -> version.equals(tag) || version.equals(Dates.format(modified)));
  }

  private static long number(String digits) {
    try {
      return Long.parseLong(digits);
    } catch (NumberFormatException tooLarge) {
      return Long.MAX_VALUE;
    }
  }

  private void sendPart(int status, String type, long position, long length) {
    handedOver = true;
    exchange.respond(status, type, file, position, length);
  }
}
