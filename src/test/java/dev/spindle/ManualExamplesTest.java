package dev.spindle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.buffer.Input;
import dev.spindle.codec.Decoder;
import dev.spindle.loop.Loop;
import dev.spindle.loop.Timer;
import dev.spindle.loop.Watch;
import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import dev.spindle.net.Listener;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.net.UnixSockets;
import dev.spindle.support.Await;
import dev.spindle.support.Recorder;
import dev.spindle.sys.Address;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.OpenFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The short examples that docs/ quotes. */
class ManualExamplesTest {
  private final List<String> log = new ArrayList<>();

  private static String answer(String request, Callback<Connection> server) throws Exception {
    try (Loop loop = Loop.open()) {
      Connection client =
          Net.connect(loop, Net.listen(loop, Address.loopback(0), server).address());
      Recorder reply = new Recorder();
      client.handle(reply);
      client.write(request);
      client.end();
      Await.stepUntil(loop, "it closes", reply.closed::isDone);
      return reply.text();
    }
  }

  @Test
  void watchingADescriptor() throws Exception {
    try (Loop loop = Loop.open()) {
      int eventfd = Descriptors.eventfd();
      Watch watch = loop.watch(eventfd, Epoll.IN | Epoll.ET, events -> log.add("ready"));
      Descriptors.increment(eventfd);
      loop.step();
      watch.close();
      Descriptors.close(eventfd);
    }
    assertThat(log).containsExactly("ready");
  }

  @Test
  void aTimerWithASuppliedClock() throws Exception {
    AtomicLong nanos = new AtomicLong();
    try (Loop loop = Loop.open(nanos::get)) {
      Timer timeout = loop.after(Duration.ofSeconds(5), () -> log.add("late"));
      timeout.reset(Duration.ofSeconds(30));
      nanos.set(Duration.ofSeconds(30).toNanos());
      loop.step();
    }
    assertThat(log).containsExactly("late");
  }

  @Test
  void aClientOfAServerWithOptions() throws Exception {
    Callback<Connection> echo = c -> c.handle(Connection::write);
    try (Loop loop = Loop.open()) {
      Options options = Options.DEFAULT.idleTimeout(Duration.ofMinutes(5)).maxConnections(10_000);
      Listener listener = Net.listen(loop, Address.parse("0"), options, echo);
      Address address = listener.address();
      Connection server = Net.connect(loop, address);
      server.write("hello");
      server.end();
      server.handle(
          new Handler() {
            @Override
            public void onData(Connection c, Input in) {
              log.add(in.readString());
            }

            @Override
            public void onClose(Connection c, ConnectionException failure) {
              log.add(failure == null ? "closed" : failure.getMessage());
              loop.stop();
            }
          });
      loop.run();
    }
    assertThat(log).containsExactly("hello", "closed");
  }

  @Test
  void writingWhileThereIsRoom() throws Exception {
    Iterator<String> rows = Collections.nCopies(1_000_000, "a row\n").iterator();
    Recorder pump =
        new Recorder() {
          @Override
          public void onOpen(Connection c) {
            onDrain(c);
          }

          @Override
          public void onDrain(Connection c) {
            while (c.isWritable() && rows.hasNext()) c.write(rows.next());
            if (!rows.hasNext()) c.close();
          }
        };
    assertThat(answer("", c -> c.handle(pump)).length()).isEqualTo(6_000_000);
  }

  @Test
  void decodingLines() throws Exception {
    Callback<Connection> server =
        c -> {
          c.handle(Decoder.lines(1024).handler((peer, line) -> peer.write(line.length() + "\n")));
        };
    assertThat(answer("one\r\nthree", server)).isEqualTo("3\n5\n");
  }

  @Test
  void aDecoderOfOnesOwn() throws Exception {
    Decoder<Integer> integers = in -> in.size() < 4 ? null : in.readInt();
    Handler handler = integers.handler((c, number) -> c.write(number + " "));
    assertThat(answer("\0\0\0\7\0\0\1\0", c -> c.handle(handler))).isEqualTo("7 256 ");
  }

  @Test
  void passingADescriptorToAKnownPeer(@TempDir Path folder) throws Exception {
    try (Loop loop = Loop.open();
        OpenFile file = OpenFile.open(Path.of("README.md"))) {
      Callback<Connection> server =
          c -> {
            if (UnixSockets.credentials(c).pid() == ProcessHandle.current().pid()) {
              UnixSockets.sendDescriptor(c, file.descriptor(), "here".getBytes(UTF_8));
            }
          };
      Connection client =
          Net.connect(loop, Net.listen(loop, Address.unix(folder + "/s"), server).address());
      client.handle((c, in) -> log.add(in.readString()));
      UnixSockets.receiveDescriptors(
          client,
          fd -> {
            log.add("descriptor");
            Descriptors.close(fd);
          });
      Await.stepUntil(loop, "it arrives", () -> String.join("", log).endsWith("here"));
    }
    assertThat(log).startsWith("descriptor");
  }
}
