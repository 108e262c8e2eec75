package dev.spindle.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.spindle.codec.DecoderFuzz;
import dev.spindle.http.HttpFuzz;
import dev.spindle.net.ProxyFuzz;
import dev.spindle.sys.AddressFuzz;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.IntSupplier;

/**
 * The fuzz targets, and the program behind {@code make fuzz}. A target's corpus is one resource,
 * with an input on each line, escaped as a Java string is.
 */
public enum Fuzz {
  HTTP(HttpFuzz.class, 1000),
  PROXY(ProxyFuzz.class, 300),
  DECODERS(DecoderFuzz.class, 300),
  ADDRESS(AddressFuzz.class, 130);

  final Class<?> target;
  private final int maxBytes;

  Fuzz(Class<?> target, int maxBytes) {
    this.target = target;
    this.maxBytes = maxBytes;
  }

  /** Takes the seconds for each target, and then the names of some if not all are wanted. */
  public static void main(String[] args) throws Exception {
    List<String> names = List.of(String.join(",", args).split(","));
    List<Fuzz> chosen =
        names.stream().skip(1).map(name -> valueOf(name.toUpperCase(Locale.ROOT))).toList();
    for (Fuzz each : chosen.isEmpty() ? List.of(values()) : chosen) {
      if (each.run(Integer.parseInt(args[0])) != 0) System.exit(1);
    }
  }

  /** Returns sizes for the pieces of an input, which are the same whenever it is replayed. */
  public static IntSupplier pieces(byte[] input) {
    Random random = new Random(Arrays.hashCode(input));
    int largest = 1 << random.nextInt(8);
    return () -> 1 + random.nextInt(largest);
  }

  List<byte[]> corpus() throws IOException {
    try (InputStream in = Fuzz.class.getResourceAsStream("/fuzz/" + this + ".txt")) {
      return new String(in.readAllBytes(), ISO_8859_1)
          .lines()
          .map(line -> line.translateEscapes().getBytes(ISO_8859_1))
          .toList();
    }
  }

  private int run(int seconds) throws Exception {
    Path folder = Path.of("target/fuzz", toString());
    Path inputs = Files.createDirectories(folder.resolve("inputs"));
    for (byte[] seed : corpus()) Files.write(inputs.resolve("seed" + Arrays.hashCode(seed)), seed);
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin/java").toString());
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of("-Xmx512m", "-XX:+UseSerialGC", "--enable-native-access=ALL-UNNAMED"));
    // Whatever a fault makes of an input, no name goes to a resolver.
    command.add("-Djdk.net.hosts.file=/dev/null");
    command.addAll(
        List.of(
            "com.code_intelligence.jazzer.Jazzer",
            "--target_class=" + target.getName(),
            "--instrumentation_includes=dev.spindle.**",
            "--reproducer_path=" + folder,
            "-artifact_prefix=" + folder + "/",
            "-max_total_time=" + seconds,
            "-max_len=" + maxBytes,
            "-timeout=120",
            "-print_final_stats=1",
            inputs.toString()));
    return new ProcessBuilder(command).inheritIO().start().waitFor();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
