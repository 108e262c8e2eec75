package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.spindle.Probes;
import dev.spindle.buffer.Input;
import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Envelope;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.Memory;
import dev.spindle.sys.Message;
import dev.spindle.sys.OpenFile;
import dev.spindle.sys.ReceiveBatch;
import dev.spindle.sys.SendBatch;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Calls every public method of sys, buffer and net with nulls, extreme numbers, buffers of the
 * wrong kind, closed handles and kept views, on the loop and off it. Each call returns or throws at
 * once, and the loop goes on serving.
 */
@Tag("slow")
class BadArgumentsTest {
  private static final Set<String> PACKAGES =
      Set.of("dev.spindle.sys", "dev.spindle.buffer", "dev.spindle.net");
  private static final int CALLS = 60;

  /** These would take the descriptor from the test, which closes it. */
  private static final Set<String> TAKERS = Set.of("close", "adopt");

  @TempDir Path folder;
  private final List<Object> values = new ArrayList<>();
  private final List<AutoCloseable> opened = Collections.synchronizedList(new ArrayList<>());
  private final List<String> faults = new ArrayList<>();
  private Address echo;

  @Test
  void noCallCrashesHangsOrFailsLater() throws Exception {
    Path file = Files.write(folder.resolve("file"), new byte[100]);
    List<Executable> all = publicCalls();
    assertThat(all).hasSizeGreaterThan(250);
    for (Executable call : all) {
      try (Rig rig = new Rig()) {
        rig.call(() -> prepare(rig.loop(), file, TAKERS.contains(call.getName())));
        Await.until("views are kept", () -> rig.call(() -> !of(Datagram.class, false).isEmpty()));
        Random random = new Random(call.toString().hashCode());
        sweep(call, random).call();
        rig.call(sweep(call, random));
        Probes.assertEchoes(echo);
        rig.call(() -> null);
        for (String report : rig.reports) {
          if (report.contains("NullPointer") || report.contains("OutOfBounds")) {
            faults.add(call + " later caused " + report);
            break;
          }
        }
      }
      for (AutoCloseable each : opened) each.close();
      opened.clear();
      values.clear();
    }
    assertThat(faults).isEmpty();
  }

  private static List<Executable> publicCalls() {
    return new ClassFileImporter()
        .importPath("target/classes").stream()
            .filter(type -> PACKAGES.contains(type.getPackageName()))
            .map(JavaClass::reflect)
            .filter(type -> Modifier.isPublic(type.getModifiers()) && !type.isInterface())
            .flatMap(type ->
                Stream.<Executable>concat(
                    Stream.of(type.getDeclaredMethods()), Stream.of(type.getConstructors())))
            .filter(call -> Modifier.isPublic(call.getModifiers()))
            .toList();
  }

  private Void prepare(Loop loop, Path file, boolean takesDescriptor) throws IOException {
    ByteBuffer direct = ByteBuffer.allocateDirect(20_000);
    add(-1, Integer.MIN_VALUE, Integer.MAX_VALUE, -1L, 1L, Long.MIN_VALUE, Long.MAX_VALUE, true);
    add((byte) 0, "", "\0", new byte[0], new byte[1000], new int[0], new int[] {-1}, file);
    add(ByteBuffer.allocate(10), direct, direct.asReadOnlyBuffer(), ByteBuffer.allocateDirect(0));
    add(Memory.allocate(1), Memory.allocate(4096), Memory.of(direct.asReadOnlyBuffer()));
    add(new Message(), new SendBatch(), new ReceiveBatch(), new Envelope(), new Epoll.Events(1));
    add(Duration.ZERO, Duration.ofSeconds(Long.MIN_VALUE), Options.NEVER, Options.DEFAULT);
    add(Address.Family.UNIX, SocketOption.SO_RCVBUF, Input.of(new byte[1000]), new Broadcast());
    add(loop, List.of(), List.of(loop), new Recorder(), DatagramFixture.ECHO, new IOException());
    add((Callback<Object>) any -> {}, (Callable<String>) () -> "", Broadcast.Policy.DROP);
    add(CompletableFuture.completedFuture(""), (Connection.InputReader<Input>) in -> in);
    echo = Net.listen(loop, Address.loopback(0), c -> c.handle(Connection::write)).address();
    add(echo);
    if (!takesDescriptor) add(highDescriptor());
    for (boolean closed : new boolean[] {false, true}) addHandles(loop, file, closed);
    DatagramEndpoint keeper = DatagramEndpoint.bind(loop, Address.loopback(0));
    keeper.handle(this::add);
    keeper.peer(keeper.localAddress()).send("kept");
    return null;
  }

  /** It also serves as a fair offset or length, and is too high to pass for a type or a level. */
  private int highDescriptor() throws IOException {
    Descriptors.Pair pair = Sockets.pair(Sockets.STREAM | Sockets.NONBLOCK);
    opened.add(() -> Descriptors.close(pair.second()));
    for (int fd = pair.first(); ; fd = Descriptors.duplicate(fd)) {
      int held = fd;
      opened.add(() -> Descriptors.close(held));
      if (fd >= 64) return fd;
    }
  }

  private void addHandles(Loop loop, Path path, boolean closed) throws IOException {
    Connection socket = Net.connect(loop, echo);
    Connection memory = Net.pair(loop, Options.DEFAULT).client();
    Listener listener = Net.listen(loop, Address.loopback(0), Connection::close);
    DatagramEndpoint endpoint = DatagramEndpoint.bind(loop, Address.loopback(0));
    BoundSocket bound = BoundSocket.bind(Address.loopback(0), Sockets.STREAM, Options.DEFAULT);
    OpenFile file = OpenFile.open(path);
    Collections.addAll(opened, bound, file);
    add(socket, memory, listener, endpoint, endpoint.peer(endpoint.localAddress()), bound, file);
    add(socket.<Input>readHeld(in -> in));
    if (!closed) return;
    socket.abort();
    memory.abort();
    listener.close();
    endpoint.close();
    bound.close();
    file.close();
  }

  private void add(Object... more) {
    synchronized (values) {
      Collections.addAll(values, more);
    }
  }

  private List<Object> of(Class<?> type, boolean orNull) {
    Class<?> boxed = MethodType.methodType(type).wrap().returnType();
    List<Object> found = new ArrayList<>();
    synchronized (values) {
      values.stream().filter(boxed::isInstance).forEach(found::add);
    }
    if (orNull && !type.isPrimitive()) found.add(null);
    return found;
  }

  private Callable<Void> sweep(Executable call, Random random) {
    return () -> {
      boolean needsTarget = call instanceof Method && !Modifier.isStatic(call.getModifiers());
      List<Object> targets = of(call.getDeclaringClass(), !needsTarget);
      int calls = Math.min(CALLS, 6 << 2 * call.getParameterCount());
      for (int i = 0; i < calls && !targets.isEmpty(); i++) {
        Object[] arguments =
            Stream.of(call.getParameterTypes())
                .map(type -> of(type, true))
                .map(choices -> choices.get(random.nextInt(choices.size())))
                .toArray();
        invoke(call, targets.get(i % targets.size()), arguments);
      }
      return null;
    };
  }

  private void invoke(Executable call, Object target, Object[] arguments) throws Exception {
    try {
      Object result =
          call instanceof Method method
              ? method.invoke(target, arguments)
              : ((Constructor<?>) call).newInstance(arguments);
      if (result instanceof OpenFile || result instanceof BoundSocket) {
        opened.add((AutoCloseable) result);
      } else if (result instanceof Descriptors.Pair pair && call instanceof Method) {
        Descriptors.close(pair.first());
        Descriptors.close(pair.second());
      } else if (Set.of("create", "eventfd", "duplicate").contains(call.getName())) {
        Descriptors.close((Integer) result);
      }
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof Error) faults.add(call + " threw " + e.getCause());
    }
  }
}
