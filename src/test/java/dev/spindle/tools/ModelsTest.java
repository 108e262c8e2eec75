package dev.spindle.tools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ModelsTest {
  /** More than the kernel's buffers hold in both directions, once the client's are small. */
  private static final byte[] BULK = Rig.randomBytes(64 << 20);

  private final List<Socket> crowd = new ArrayList<>();

  @AfterEach
  void dismissCrowd() throws IOException {
    for (Socket client : crowd) client.close();
    crowd.clear();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "blocking",
        "thread-per-connection",
        "fixed-pool",
        "cached-pool",
        "busy-poll",
        "select",
        "poll",
        "sigio",
        "aio",
        "epoll",
        "virtual-threads",
        "fibers"
      })
  void echoesThroughPartialWritesResetsAndHalfClose(String name) throws Exception {
    try (Child server = model(name)) {
      Address address = server.address();
      long socketsAtRest = sockets(server);
      boolean concurrent = !name.equals("blocking");

      try (Socket idle = Rig.connect(address)) {
        assertThat(echoes(idle)).isTrue();
        idle.setSoLinger(true, 0);
      }
      try (SocketChannel owed = SocketChannel.open()) {
        clog(owed, address);
        owed.socket().setSoLinger(true, 0);
      }
      try (Socket mute = Rig.connect(address)) {
        mute.shutdownOutput();
        assertThat(mute.getInputStream().read()).isEqualTo(-1);
      }

      try (SocketChannel slow = SocketChannel.open()) {
        int sent = clog(slow, address);
        if (concurrent) assertThat(gather(address, 70)).isEqualTo(70);
        slow.configureBlocking(true);
        Socket socket = slow.socket();
        socket.setSoTimeout((int) Await.PATIENCE.toMillis());
        Future<byte[]> echoed = Rig.inBackground(socket.getInputStream()::readAllBytes);
        socket.getOutputStream().write(BULK, sent, 1000);
        socket.shutdownOutput();
        assertThat(Await.result(echoed)).isEqualTo(Arrays.copyOf(BULK, sent + 1000));
      }

      dismissCrowd();
      Await.until("every client is closed", () -> sockets(server) <= socketsAtRest);
      assertThat(server.out()).hasLineCount(1);
      assertThat(server.err()).isEmpty();
    }
  }

  @Test
  void selectRefusesDescriptorsPastItsSetAndServesTheRest() throws Exception {
    try (Child server = model("select")) {
      assertThat(gather(server.address(), 1040)).isBetween(1000, 1023);
      assertThat(server.err()).hasLineCount(1).contains("FD_SETSIZE");
      assertRecovers(server);
    }
  }

  @Test
  void pollServesDescriptorsThatSelectCannot() throws Exception {
    try (Child server = model("poll")) {
      assertThat(gather(server.address(), 1040)).isEqualTo(1040);
    }
  }

  @Test
  void sigioLosesNothingWhenItsQueueOverflows() throws Exception {
    try (Child server = model("sigio")) {
      Address address = server.address();
      assertThat(gather(address, 50)).isEqualTo(50);
      limit(server, "--sigpending=4");
      server.signal("STOP");
      Await.until("the server stops", () -> status(server, "State").startsWith("T"));
      for (Socket client : crowd) client.getOutputStream().write(7);
      // The queue is full by now, so the listener's signal is among those dropped.
      Socket late = Rig.connect(address);
      crowd.add(late);
      late.getOutputStream().write(7);
      server.signal("CONT");
      for (Socket client : crowd) assertThat(client.getInputStream().read()).isEqualTo(7);
      assertThat(server.err()).hasLineCount(1).contains("overflowed");
      assertRecovers(server);
    }
  }

  @Test
  void aioServesMoreSilentClientsThanGlibcsTwentyThreads() throws Exception {
    try (Child server = model("aio")) {
      assertThat(gather(server.address(), 200)).isEqualTo(200);
      for (Socket client : crowd) assertThat(echoes(client)).isTrue();
      Await.until("each read has a thread", () -> Long.parseLong(status(server, "Threads")) > 200);
    }
  }

  @Test
  void fixedPoolServesAQueuedClientWhenAThreadIsFree() throws Exception {
    try (Child server = model("fixed-pool", "--threads", "2")) {
      assertThat(gather(server.address(), 2)).isEqualTo(2);
      try (Socket queued = Rig.connect(server.address())) {
        queued.getOutputStream().write(7);
        for (Socket client : crowd) assertThat(echoes(client)).isTrue();
        assertThat(queued.getInputStream().available()).isZero();
        crowd.get(0).close();
        assertThat(queued.getInputStream().read()).isEqualTo(7);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"cached-pool", "poll", "sigio", "aio", "virtual-threads"})
  void refusesClientsWhileOutOfDescriptors(String name) throws Exception {
    try (Child server = model(name)) {
      Address address = server.address();
      int limit = descriptors(server).size() + 20;
      limit(server, "--nofile=" + limit);
      assertThat(gather(address, 40)).isBetween(10, 30);
      assertThat(server.err()).contains("out of descriptors");
      assertRecovers(server);
    }
  }

  /** The JIT compiler opens files, and may get there first. Here strace fails the call instead. */
  @Test
  void refusesClientsAfterLosingItsSpareDescriptor() throws Exception {
    String strace = "-Df -o /dev/null -e trace=eventfd2 -e inject=eventfd2:error=EMFILE:when=2+";
    List<String> command = Child.toolCommand("model", "poll", "--listen", "0");
    try (Child server = Probes.under(command, "strace", strace.split(" "))) {
      Address address = server.address();
      limit(server, "--nofile=" + (descriptors(server).size() + 20));
      assertThat(gather(address, 40)).isBetween(10, 30);
      assertThat(server.err()).contains("out of descriptors");
    }
  }

  /** Root ignores the limit on threads, so this leaves no address space for their stacks. */
  @ParameterizedTest
  @ValueSource(strings = {"thread-per-connection", "cached-pool"})
  void refusesClientsWhileOutOfThreads(String name) throws Exception {
    try (Child server =
        Child.java("-Xss1g", "dev.spindle.tools.Main", "model", name, "--listen", "0")) {
      Address address = server.address();
      long mappedKib = Long.parseLong(status(server, "VmSize").split(" ")[0]);
      limit(server, "--as=" + (mappedKib * 1024 + (2900L << 20)));
      assertThat(gather(address, 6)).isBetween(1, 3);
      assertThat(server.err()).hasLineCount(1).contains("out of threads");
      assertRecovers(server);
    }
  }

  @Test
  void epollServesFromWorkerProcesses() throws Exception {
    try (Child server = model("epoll", "--processes", "2", "--loops", "2")) {
      assertThat(gather(server.address(), 10)).isEqualTo(10);
      assertThat(server.process().children()).hasSize(2);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "kqueue, there is no model 'kqueue'; choose blocking",
    "poll --loops 2, --loops is for epoll and fibers",
    "aio --processes 2, --processes is for epoll and fibers",
    "epoll --threads 8, --threads is for fixed-pool",
    "fixed-pool --threads 0, --threads takes 1 or more"
  })
  void aMistakeGetsOneLine(String arguments, String complaint) throws Exception {
    assertFails("model " + arguments + " --listen 0", complaint);
  }

  @Test
  void theModelsLibraryIsInTheToolsJarOnly() throws Exception {
    String entry = "META-INF/native/" + System.getProperty("os.arch") + "/libspindle-models.so";
    try (JarFile tools = new JarFile(Child.TOOLS_JAR);
        JarFile library = new JarFile("target/spindle.jar")) {
      assertThat(tools.getEntry(entry)).isNotNull();
      assertThat(library.getEntry(entry)).isNull();
    }
  }

  private static Child model(String name, String... options) throws IOException {
    return Child.tool(
        Stream.concat(Stream.of("model", name, "--listen", "0"), Stream.of(options))
            .toArray(String[]::new));
  }

  private static void assertFails(String arguments, String complaint) throws Exception {
    try (Child server = Child.tool(arguments.split(" "))) {
      assertThat(server.exitCode()).isNotZero();
      assertThat(server.err()).hasLineCount(1).contains(complaint);
      assertThat(server.out()).isEmpty();
    }
  }

  /** Checks that those admitted are still served, and that there is room once they have left. */
  private void assertRecovers(Child server) throws Exception {
    for (Socket client : crowd) assertThat(echoes(client)).isTrue();
    dismissCrowd();
    Await.until("a new client is served", () -> gather(server.address(), 1) == 1);
  }

  /** Connects clients, keeps in the crowd those that are served, and returns how many were. */
  private int gather(Address address, int count) throws IOException {
    int before = crowd.size();
    for (int i = 0; i < count; i++) {
      Socket client = Rig.connect(address);
      if (echoes(client)) crowd.add(client);
      else client.close();
    }
    return crowd.size() - before;
  }

  /** Returns false if the server has closed the connection. Silence or a wrong reply throws. */
  private static boolean echoes(Socket client) throws IOException {
    byte[] sent = ByteBuffer.allocate(Integer.BYTES).putInt(client.getLocalPort()).array();
    try {
      client.getOutputStream().write(sent);
      byte[] reply = client.getInputStream().readNBytes(sent.length);
      if (reply.length > 0) assertThat(reply).isEqualTo(sent);
      return reply.length > 0;
    } catch (SocketException e) {
      return false;
    }
  }

  /** Writes without reading until the server, unable to write, stops reading. Returns the count. */
  private static int clog(SocketChannel client, Address address) throws Exception {
    client.socket().setSendBufferSize(64 << 10);
    client.socket().setReceiveBufferSize(64 << 10);
    client.connect(address.toInet());
    client.configureBlocking(false);
    ByteBuffer rest = ByteBuffer.wrap(BULK);
    int[] fruitless = {0};
    Await.until(
        "the server stops reading",
        () -> {
          // A slice at a time, because the JDK copies all that it is offered.
          while (client.write(rest.limit(rest.position() + (32 << 10))) > 0) fruitless[0] = 0;
          return ++fruitless[0] > 25;
        });
    return rest.position();
  }

  private static void limit(Child server, String limit) throws Exception {
    try (Child prlimit = Child.program("prlimit", "--pid", "" + server.process().pid(), limit)) {
      prlimit.succeed();
    }
  }

  private static String status(Child server, String field) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + server.process().pid() + "/status")).stream()
        .filter(line -> line.startsWith(field + ":"))
        .map(line -> line.substring(field.length() + 1).strip())
        .findFirst()
        .orElseThrow();
  }

  private static List<Path> descriptors(Child server) throws IOException {
    try (Stream<Path> all = Files.list(Path.of("/proc/" + server.process().pid() + "/fd"))) {
      return all.toList();
    }
  }

  private static long sockets(Child server) throws IOException {
    long count = 0;
    for (Path descriptor : descriptors(server)) {
      try {
        if (Files.readSymbolicLink(descriptor).toString().startsWith("socket:")) count++;
      } catch (NoSuchFileException e) {
        // It was closed after the listing.
      }
    }
    return count;
  }
}
