package dev.spindle.http;

import java.util.Locale;

/**
 * The media types of the web. The JDK's table varies by version, and lacks some that pages need.
 */
final class ContentTypes {
  private ContentTypes() {}

  static String of(String fileName) {
    int dot = fileName.lastIndexOf('.');
    String extension = dot < 0 ? "" : fileName.substring(dot + 1).toLowerCase(Locale.ROOT);
    return switch (extension) {
      case "html", "htm" -> "text/html; charset=utf-8";
      case "css" -> "text/css; charset=utf-8";
      case "js", "mjs" -> "text/javascript; charset=utf-8";
      case "txt", "log" -> "text/plain; charset=utf-8";
      case "md" -> "text/markdown; charset=utf-8";
      case "csv" -> "text/csv; charset=utf-8";
      case "ics" -> "text/calendar; charset=utf-8";
      case "vtt" -> "text/vtt; charset=utf-8";
      case "json", "map" -> "application/json";
      case "webmanifest" -> "application/manifest+json";
      case "xhtml", "atom", "rss" -> "application/" + extension + "+xml";
      case "xml", "pdf", "wasm", "zip", "yaml" -> "application/" + extension;
      case "gz", "tgz" -> "application/gzip";
      case "tar" -> "application/x-tar";
      case "jar" -> "application/java-archive";
      case "m3u8" -> "application/vnd.apple.mpegurl";
      case "png", "gif", "webp", "avif", "bmp", "jpeg", "tiff" -> "image/" + extension;
      case "jpg" -> "image/jpeg";
      case "svg" -> "image/svg+xml";
      case "ico" -> "image/vnd.microsoft.icon";
      case "woff", "woff2", "ttf", "otf" -> "font/" + extension;
      case "mp4", "webm" -> "video/" + extension;
      case "mov" -> "video/quicktime";
      case "ogg", "wav", "flac", "aac" -> "audio/" + extension;
      case "mp3" -> "audio/mpeg";
      case "m4a" -> "audio/mp4";
      default -> "application/octet-stream";
    };
  }
}
