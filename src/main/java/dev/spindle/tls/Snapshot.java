package dev.spindle.tls;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The content of a context's files at one time. Comparing content finds a renewal however it was
 * made: in place, by a rename, or by moving a link as certbot and Kubernetes do.
 */
final class Snapshot {
  private static final int MAX_FILE_BYTES = 16 << 20;

  private final Map<Path, byte[]> contents = new LinkedHashMap<>();

  Snapshot(List<Path> files) throws IOException {
    for (Path file : files) {
      if (!contents.containsKey(file)) contents.put(file, read(file));
    }
  }

  private static byte[] read(Path file) throws IOException {
    // Unlike Files, this stream's failures give the file and the reason in words.
    try (InputStream in = new FileInputStream(file.toFile())) {
      byte[] content = in.readNBytes(MAX_FILE_BYTES + 1);
      if (content.length > MAX_FILE_BYTES) throw new IOException(file + " (larger than 16 MiB)");
      return content;
    } catch (IOException e) {
      throw new IOException("cannot read " + e.getMessage(), e);
    }
  }

  byte[] get(Path file) {
    return Objects.requireNonNull(contents.get(file));
  }

  byte[] digest() throws GeneralSecurityException {
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    contents.values().forEach(digest::update);
    return digest.digest();
  }
}
