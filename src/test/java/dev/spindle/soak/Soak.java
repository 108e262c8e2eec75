package dev.spindle.soak;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * Checked traffic under faults, in rounds. After each round the network heals, every service must
 * answer, and the servers are measured at rest. The arguments are the seconds to run for and,
 * optionally, a seed, which fixes what clients and faults choose but not how they interleave.
 */
public final class Soak {
  static final String DATA_FILE = "soak.bin";
  static final Duration PATIENCE = Duration.ofSeconds(90);
  static final ExecutorService THREADS = Executors.newCachedThreadPool();

  private static final int CLIENTS = 24;
  private static final int MEAN_PAUSE_MILLIS = 400;
  private static final long ROUND_MILLIS = 60_000;

  private enum Fault {
    LOSS,
    PARTITION,
    STOP,
    KILL,
    RELOAD
  }

  private final Tally tally;
  private final Random random;
  private final Network network = new Network();
  private final Visit.Setting setting;
  private final Server site;
  private final Server master;
  private volatile boolean busy;

  private Soak(Path folder, long seed, Tally tally) throws Exception {
    this.tally = tally;
    random = new Random(seed);
    byte[] data = new byte[4 << 20];
    random.nextBytes(data);
    Files.write(folder.resolve(DATA_FILE), data);
    setting = new Visit.Setting(data, trust(folder.resolve("keys")).getSocketFactory(), tally);
    site = new Server("site", network, folder, tally);
    master = new Server("master", network, folder, tally);
  }

  public static void main(String[] args) throws Exception {
    long seed = args.length > 1 ? Long.parseLong(args[1]) : new Random().nextLong();
    if (args.length < 3) System.exit(runInNamespaces(args[0], seed));
    System.out.println("soak of " + args[0] + " s, seed " + seed + ", JDK " + Runtime.version());
    Tally tally = new Tally();
    try {
      new Soak(Path.of(args[2]), seed, tally).run(Long.parseLong(args[0]) * 1000);
    } catch (Exception | AssertionError e) {
      e.printStackTrace();
      tally.fail(e.toString());
    }
    tally.print();
    System.out.println((tally.failures.isEmpty() ? "passed" : "failed") + " with seed " + seed);
    System.exit(tally.failures.isEmpty() ? 0 : 1);
  }

  /**
   * Runs this again as the first process of new namespaces. However that ends, the kernel then
   * takes away the servers, the network and the files.
   */
  private static int runInNamespaces(String seconds, long seed) throws Exception {
    Path folder = Files.createTempDirectory("spindle-soak");
    folder.toFile().deleteOnExit();
    String script = "mount -t tmpfs none \"$0\"; PATH=$PATH:/usr/sbin:/sbin exec \"$@\" \"$0\"";
    List<String> command =
        new ArrayList<>(List.of("unshare", "-rnpf", "--kill-child", "--mount-proc", "sh", "-ec"));
    command.addAll(List.of(script, folder.toString()));
    // Without this the JDK takes a bare FIN for the end of a TLS stream.
    String strict = "-Dcom.sun.net.ssl.requireCloseNotify=true";
    command.addAll(java("-Xmx256m", strict, Soak.class.getName(), seconds, "" + seed));
    Process inside = new ProcessBuilder(command).inheritIO().start();
    Runtime.getRuntime().addShutdownHook(new Thread(inside::destroyForcibly));
    return inside.waitFor();
  }

  static List<String> java(String... args) {
    List<String> command = new ArrayList<>();
    command.add(System.getProperty("java.home") + "/bin/java");
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp"));
    command.add(System.getProperty("java.class.path"));
    command.addAll(List.of(args));
    return command;
  }

  /** Makes the servers' key, and returns a context that trusts it. */
  private static SSLContext trust(Path keys) throws Exception {
    String script = "\"$0\" -genkeypair -keyalg EC -dname CN=soak -keystore \"$1\" -storepass $2";
    String keytool = System.getProperty("java.home") + "/bin/keytool";
    Network.run(List.of("sh", "-c", script, keytool, keys.toString(), Site.PASSWORD));
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(KeyStore.getInstance(keys.toFile(), Site.PASSWORD.toCharArray()));
    SSLContext context = SSLContext.getInstance("TLSv1.3");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  static boolean eventually(Callable<Boolean> condition) throws Exception {
    for (long start = System.nanoTime(); !condition.call(); Thread.sleep(50)) {
      if (System.nanoTime() - start > PATIENCE.toNanos()) return false;
    }
    return true;
  }

  private void run(long millis) throws Exception {
    long start = System.nanoTime();
    long roundMillis = Math.min(ROUND_MILLIS, millis / 3);
    visitEveryService();
    for (int round = 1; tally.failures.isEmpty(); round++) {
      long left = millis - millisSince(start);
      if (left <= 0 && round > 2) break;
      round(roundMillis);
      String figures = site.sample() + "; " + master.sample();
      visitEveryService();
      System.out.printf("%4d s  %s%n", millisSince(start) / 1000, figures);
    }
    if (!tally.failures.isEmpty()) return;
    site.checkGrowth();
    master.checkGrowth();
    System.out.printf("%,d packets lost%n", network.packetsLost());
  }

  private static long millisSince(long start) {
    return (System.nanoTime() - start) / 1_000_000;
  }

  private void visitEveryService() {
    for (Service service : Service.values()) {
      new Visit(setting, service, random.nextLong(), false).run();
    }
  }

  private void round(long millis) throws Exception {
    busy = true;
    List<Future<?>> clients = new ArrayList<>();
    for (int i = 0; i < CLIENTS; i++) {
      Random own = new Random(random.nextLong());
      clients.add(THREADS.submit(() -> visitWhileBusy(own)));
    }
    Random faults = new Random(random.nextLong());
    int longest = (int) Math.min(3000, millis / 5);
    long start = System.nanoTime();
    // Whole decks, so that the shortest run has every fault.
    while (millisSince(start) < millis && tally.failures.isEmpty()) {
      List<Fault> deck = new ArrayList<>(List.of(Fault.values()));
      Collections.shuffle(deck, faults);
      for (Fault fault : deck) {
        inflict(fault, faults, 1 + faults.nextInt(longest));
        Thread.sleep(faults.nextInt(longest));
      }
    }
    busy = false;
    for (Future<?> client : clients) client.get();
    awaitSteadyWorkers();
  }

  private Void visitWhileBusy(Random own) throws InterruptedException {
    while (busy) {
      Service service = Service.values()[own.nextInt(Service.values().length)];
      new Visit(setting, service, own.nextLong(), true).run();
      Thread.sleep(own.nextInt(2 * MEAN_PAUSE_MILLIS));
    }
    return null;
  }

  private void inflict(Fault fault, Random dice, int millis) throws Exception {
    switch (fault) {
      case LOSS -> lose(1 + dice.nextInt(15), 1 + dice.nextInt(15), 2 * millis, "spells of loss");
      case PARTITION -> {
        int ways = 1 + dice.nextInt(3);
        lose(ways % 2 * 100, ways / 2 * 100, millis, "partitions, one way or both");
      }
      case STOP -> {
        long pid = (dice.nextInt(4) == 0 ? master : site).process.pid();
        signal("STOP", pid);
        Thread.sleep(millis);
        signal("CONT", pid);
        tally.count("stops and continues");
      }
      case KILL -> {
        List<ProcessHandle> workers = workers();
        if (workers.isEmpty()) return;
        workers.get(dice.nextInt(1 << 16) % workers.size()).destroyForcibly();
        tally.count("killed workers");
      }
      case RELOAD -> {
        signal("HUP", master.process.pid());
        tally.count("reloads");
      }
    }
  }

  private void lose(int toServers, int toClients, int millis, String what) throws Exception {
    network.lose(toServers, toClients);
    Thread.sleep(millis);
    network.lose(0, 0);
    tally.count(what);
  }

  private static void signal(String name, long pid) throws Exception {
    Network.run(List.of("sh", "-c", "kill -" + name + " " + pid));
  }

  private List<ProcessHandle> workers() {
    return master.process.children().toList();
  }

  /** A reload passes through the right number of workers, so they must also stay the same. */
  private void awaitSteadyWorkers() throws Exception {
    Callable<Boolean> steady =
        () -> {
          List<ProcessHandle> before = workers();
          Thread.sleep(500);
          return before.size() == Site.WORKERS && before.equals(workers());
        };
    if (!eventually(steady)) throw new AssertionError("the master's workers are " + workers());
  }
}
