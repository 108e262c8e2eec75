package dev.spindle.sys.shim;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.jspecify.annotations.Nullable;

/** Loads the C library, binds its functions to classes, and reads its constants. Any thread. */
public final class Shim {
  private static final int VERSION = 1;
  private static final String LIBRARY_PROPERTY = "spindle.library";
  private static final String DIRECTORY_PROPERTY = "spindle.tmpdir";
  private static final String LOADING_PROPERTY = "spindle.loading";

  // Kept, because a class whose initializer throws tells later callers nothing of the cause.
  private static final @Nullable Failure FAILURE = load();

  private record Failure(String why, @Nullable Throwable cause) {}

  private Shim() {}

  /** Gives {@code owner} the native methods of one of the library's areas. */
  public static void bind(Class<?> owner, String area) {
    check();
    if (bind0(owner, area) != 0) throw new UnsatisfiedLinkError("the shim has no area " + area);
  }

  /** Returns a constant, {@code sizeof STRUCT} or {@code STRUCT.FIELD} as the C compiler saw it. */
  public static int constant(String name) {
    check();
    long value = constant0(name);
    if (value == Long.MIN_VALUE) throw new UnsatisfiedLinkError("the shim has no constant " + name);
    return (int) value;
  }

  private static void check() {
    if (FAILURE == null) return;
    Error error = new UnsatisfiedLinkError("cannot load Spindle's native library: " + FAILURE.why);
    error.initCause(FAILURE.cause);
    throw error;
  }

  private static @Nullable Failure load() {
    String library = System.getProperty(LIBRARY_PROPERTY);
    String directory = System.getProperty(DIRECTORY_PROPERTY, System.getProperty("java.io.tmpdir"));
    String platform = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
    // A name relative to this class follows it when a jar is relocated.
    URL packed =
        Shim.class.getResource("native/" + System.getProperty("os.arch") + "/libspindle.so");
    try {
      if (library != null) {
        link(new File(library).getAbsolutePath());
      } else if (packed == null || !platform.startsWith("Linux")) {
        return new Failure(
            "this jar has none for "
                + platform
                + "; Spindle needs Linux, and a jar built on this processor or by `make dist`",
            null);
      } else {
        linkCopy(packed, Path.of(directory));
      }
      if (version0() == VERSION) return null;
      Object source = library != null ? library : packed;
      return new Failure(source + " belongs to another version of Spindle", null);
    } catch (IllegalCallerException e) {
      Module module = Shim.class.getModule();
      return new Failure(
          "native access is denied; start java with --enable-native-access="
              + (module.isNamed() ? module.getName() : "ALL-UNNAMED"),
          e);
    } catch (IOException | InvalidPathException | UnsatisfiedLinkError e) {
      if (library != null) return new Failure(e.getMessage() + "; check -D" + LIBRARY_PROPERTY, e);
      return new Failure(
          "the folder "
              + directory
              + " must exist, be writable and not be mounted noexec ("
              + e
              + "); name another with -D"
              + DIRECTORY_PROPERTY
              + "=DIR, or an unpacked"
              + " libspindle.so with -D"
              + LIBRARY_PROPERTY
              + "=FILE",
          e);
    }
  }

  /** The JVM lets one class loader have a given file, so each gets a copy of its own. */
  private static void linkCopy(URL packed, Path parent) throws IOException {
    Path directory = privateDirectory(parent);
    Path copy = directory.resolve("libspindle.so");
    try {
      URLConnection source = packed.openConnection();
      // A cached jar is shared with other class loaders, which may close it under us.
      source.setUseCaches(false);
      try (InputStream in = source.getInputStream();
          OutputStream out = new FileOutputStream(copy.toFile())) {
        in.transferTo(out);
      }
      link(copy.toAbsolutePath().toString());
    } finally {
      Files.deleteIfExists(copy);
      Files.delete(directory);
    }
  }

  /** Files.createTempDirectory would start SecureRandom, which takes longer than all the rest. */
  private static Path privateDirectory(Path parent) throws IOException {
    long name = System.nanoTime() * 31 + new Object().hashCode();
    return Files.createDirectory(
        parent.resolve("spindle-" + Long.toHexString(name)),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
  }

  @SuppressWarnings({"restricted", "LockOnNonEnclosingClassLiteral"})
  private static void link(String file) {
    // Every copy of this class in the JVM shares the property, so they need a lock that they share.
    synchronized (System.class) {
      System.setProperty(LOADING_PROPERTY, Shim.class.getName().replace('.', '/'));
      try {
        System.load(file);
      } finally {
        System.clearProperty(LOADING_PROPERTY);
      }
    }
  }

  private static native int version0();

  private static native long constant0(String name);

  private static native int bind0(Class<?> owner, String area);
}
