package dev.spindle.tools;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.spindle.fiber.Fibers;
import dev.spindle.loop.Loop;
import java.io.IOException;
import java.lang.module.ModuleDescriptor.Version;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

/** Only the checks of the library and of fibers need the library, so the rest work without it. */
@Command(
    name = "doctor",
    description = "Check this machine and JDK, with advice. Exits with 1 if no loop can run.")
final class DoctorCommand implements Callable<Integer> {
  private static final int ENOUGH_DESCRIPTORS = 65_536;
  private static final int ENOUGH_BACKLOG = 4096;

  private enum Grade {
    OK,
    WARN,
    FAIL
  }

  private record Finding(Grade grade, String fact, String advice) {
    static Finding of(String fact, boolean fine, String advice) {
      return fine ? ok(fact) : new Finding(Grade.WARN, fact, advice);
    }

    static Finding ok(String fact) {
      return new Finding(Grade.OK, fact, "");
    }
  }

  private interface Check {
    Finding run() throws IOException;
  }

  @Override
  public Integer call() {
    show("kernel", DoctorCommand::kernel);
    show("libc", DoctorCommand::libc);
    show("jdk", DoctorCommand::jdk);
    boolean usable = show("library", DoctorCommand::library) == Grade.OK;
    show("fibers", () -> usable ? fibers() : unknown("they need the library"));
    show("descriptors", DoctorCommand::descriptors);
    show("somaxconn", DoctorCommand::somaxconn);
    return usable ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private static Grade show(String name, Check check) {
    Finding finding;
    try {
      finding = check.run();
    } catch (IOException e) {
      finding = unknown("cannot read " + e.getMessage());
    }
    String advice = finding.advice.isEmpty() ? "" : ": " + finding.advice;
    System.out.printf(
        "%-4s  %-11s  %s%n", finding.grade, name, Main.oneLine(finding.fact + advice));
    return finding.grade;
  }

  private static Finding unknown(String why) {
    return new Finding(Grade.WARN, "unknown", why);
  }

  private static Finding kernel() {
    String release = System.getProperty("os.version");
    return Finding.of(
        System.getProperty("os.name") + " " + release + " on " + System.getProperty("os.arch"),
        atLeast(release, "5.11"),
        "waits are rounded up to milliseconds; Linux 5.11 and later have finer ones");
  }

  /** Asks the file that this JVM has mapped: a machine can have both libraries installed. */
  private static Finding libc() throws IOException {
    String file =
        find("/proc/self/maps", "(?m) (/.*/(?:libc(?:-[\\d.]+)?\\.so|ld-musl-)[^/\\s]*)$").group(1);
    if (Path.of(file).getFileName().toString().contains("musl") || file.endsWith("/libc.so")) {
      return Finding.ok("musl");
    }
    String version = find(file, "release version (\\d+\\.\\d+)").group(1);
    return Finding.of("glibc " + version, atLeast(version, "2.17"), "Spindle needs 2.17 or later");
  }

  private static Finding jdk() {
    return Finding.ok(Runtime.version() + " from " + System.getProperty("java.vendor"));
  }

  private static Finding library() {
    try (Loop loop = Loop.open()) {
      loop.step(Duration.ZERO);
      return Finding.ok("loads, and a loop turns");
    } catch (IOException | UnsatisfiedLinkError e) {
      return new Finding(Grade.FAIL, "no loop can run", String.valueOf(e.getMessage()));
    }
  }

  private static Finding fibers() {
    try {
      Fibers.checkSupported();
    } catch (UnsupportedOperationException e) {
      return new Finding(Grade.WARN, "unavailable", e.getMessage() + "; the rest of Spindle works");
    }
    return Finding.ok("available");
  }

  /** The JVM has already raised its soft limit to the hard one. */
  private static Finding descriptors() throws IOException {
    long limit = Long.parseLong(find("/proc/self/limits", "Max open files +(\\d+)").group(1));
    return Finding.of(
        String.valueOf(limit),
        limit >= ENOUGH_DESCRIPTORS,
        "each connection takes one; raise the hard limit with LimitNOFILE= (systemd), --ulimit"
            + " nofile= (Docker) or /etc/security/limits.conf");
  }

  private static Finding somaxconn() throws IOException {
    long backlog = Long.parseLong(find("/proc/sys/net/core/somaxconn", "\\d+").group());
    return Finding.of(
        String.valueOf(backlog),
        backlog >= ENOUGH_BACKLOG,
        "in a larger burst of connections some wait a second to retry; run `sysctl -w"
            + " net.core.somaxconn="
            + ENOUGH_BACKLOG
            + "`");
  }

  private static boolean atLeast(String version, String least) {
    // A kernel's release can end in anything, such as a bare plus sign.
    String numbers = version.replaceFirst("[^\\d.].*", "");
    return !numbers.isEmpty() && Version.parse(numbers).compareTo(Version.parse(least)) >= 0;
  }

  private static MatchResult find(String file, String regex) throws IOException {
    // Files.readString starts with a read of one byte, after which a sysctl gives no more.
    List<String> lines = Files.readAllLines(Path.of(file), ISO_8859_1);
    Matcher matcher = Pattern.compile(regex).matcher(String.join("\n", lines));
    if (!matcher.find()) throw new IOException("it in " + file);
    return matcher;
  }
}
