package dev.spindle.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.fiber.Fibers;
import dev.spindle.loop.Loop;
import dev.spindle.loop.LoopGroup;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BroadcastTest {
  private static final int MESSAGES = 3000;
  private static final int SIZE = 1001;

  @AutoClose private final Loop loop = Loop.open();
  private final Recorder quick = new Recorder();
  private final Recorder slow = new Recorder();
  private final List<String> reports = new ArrayList<>();

  BroadcastTest() throws IOException {
    loop.onError((problem, cause) -> reports.add(problem));
  }

  private static String message(int number) {
    return "%-1000d\n".formatted(number);
  }

  private static List<Integer> numbers(Recorder recorder) {
    List<Integer> numbers =
        recorder.text().lines().map(line -> Integer.valueOf(line.strip())).toList();
    assertThat(recorder.bytes.size()).as("only whole messages").isEqualTo(numbers.size() * SIZE);
    return numbers;
  }

  private Net.Pair subscribe(Broadcast room, Recorder recorder) {
    Net.Pair pair = Net.pair(loop, Options.DEFAULT);
    pair.client().handle(recorder);
    room.subscribe(pair.server());
    return pair;
  }

  /** Publishes to one who reads and one who does not, and then lets the second read. */
  private void publishPastASlowSubscriber(Broadcast room) throws Exception {
    subscribe(room, quick);
    Net.Pair stuck = subscribe(room, slow);
    stuck.client().pause();
    for (int i = 0; i < MESSAGES; i++) {
      room.publish(message(i));
      if (i % 7 == 0) loop.step();
    }
    Await.stepUntil(loop, "the quick one has all", () -> quick.bytes.size() == MESSAGES * SIZE);
    assertThat(numbers(quick)).isEqualTo(IntStream.range(0, MESSAGES).boxed().toList());
    stuck.client().resume();
  }

  private void awaitTheRest(Broadcast room) throws Exception {
    Await.stepUntil(
        loop, "the rest arrives", () -> slow.bytes.size() == (MESSAGES - room.dropped()) * SIZE);
    assertThat(room.dropped()).isPositive();
  }

  @Test
  void byDefaultASlowSubscriberIsResetAndReported() throws Exception {
    publishPastASlowSubscriber(new Broadcast());
    Await.stepUntil(loop, "it is closed", slow.closed::isDone);
    assertThat(slow.hasEnded()).isFalse();
    assertThat(reports).singleElement().asString().contains("behind a broadcast");
  }

  @Test
  void dropLeavesOutWholeMessagesUntilItCatchesUp() throws Exception {
    Broadcast room = new Broadcast(Broadcast.Policy.DROP, 100_000);
    publishPastASlowSubscriber(room);
    awaitTheRest(room);
    room.publish(message(MESSAGES));
    Await.stepUntil(loop, "a new one arrives", () -> slow.text().endsWith(message(MESSAGES)));
    assertThat(numbers(slow)).isSorted().doesNotContain(MESSAGES - 1);
  }

  @Test
  void keepLatestEndsOnTheLastMessage() throws Exception {
    Broadcast room = new Broadcast(Broadcast.Policy.KEEP_LATEST, 100_000);
    publishPastASlowSubscriber(room);
    awaitTheRest(room);
    assertThat(numbers(slow)).isSorted().endsWith(MESSAGES - 1).doesNotContain(MESSAGES - 2);
  }

  @Test
  void aSubscriberGetsOnlyWhatIsPublishedWhileItIsOne() throws Exception {
    Broadcast room = new Broadcast();
    subscribe(room, quick);
    room.publish("1");
    Net.Pair late = subscribe(room, slow);
    room.publish("2");
    Await.stepUntil(loop, "both arrive", () -> quick.text().equals("12"));
    room.unsubscribe(late.server());
    room.publish("3");
    Await.stepUntil(loop, "the third arrives", () -> quick.text().equals("123"));
    assertThat(slow.text()).isEqualTo("2");
  }

  @Test
  void aPublisherThatOutrunsDeliveryIsSuspended() throws Exception {
    Broadcast room = new Broadcast();
    AtomicInteger received = new AtomicInteger();
    Net.Pair reader = subscribe(room, quick);
    reader.client().handle((c, in) -> received.addAndGet(in.readBytes().length));
    Net.Pair publisher = Net.pair(loop, Options.DEFAULT);
    publisher.server().handle((c, in) -> room.publish(new byte[in.readByte() * 1000]));
    // Together these are more than may wait for a loop.
    publisher.client().write("\36".repeat(3000));
    Await.stepUntil(loop, "all arrives", () -> received.get() == 90_000_000);
    assertThat(reports).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"handler", "fiber", "thread"})
  void aPublisherFromElsewhereIsHeldBackUntilTheLoopCatchesUp(String kind) throws Exception {
    Broadcast room = new Broadcast();
    AtomicInteger received = new AtomicInteger();
    subscribe(room, quick).client().handle((c, in) -> received.addAndGet(in.readBytes().length));
    AtomicInteger published = new AtomicInteger();
    Runnable publish =
        () -> {
          room.publish(new byte[30_000]);
          published.incrementAndGet();
        };
    // Together these are more than may wait for a loop.
    Runnable publishAll = () -> IntStream.range(0, 3000).forEach(i -> publish.run());
    try (Rig other = new Rig()) {
      switch (kind) {
        case "thread" -> Rig.inBackground(Executors.callable(publishAll));
        case "fiber" -> other.run(() -> Fibers.spawn(other.loop(), publishAll::run));
        default ->
            other.run(() -> {
              Net.Pair pair = Net.pair(other.loop(), Options.DEFAULT);
              pair.client().write(new byte[3000]);
              pair.server()
                  .handle((c, in) -> {
                    in.skip(1);
                    publish.run();
                  });
            });
      }
      Await.until("the loop is behind", room::isBehind);
      assertThat(other.call(published::get)).as("published, by a loop that is free").isLessThan(40);
      Await.stepUntil(loop, "all arrives", () -> received.get() == 90_000_000);
      assertThat(other.reports).isEmpty();
    }
  }

  @Test
  void aLoopThatIsFarBehindGetsARefusalAndAClosedOneIsForgotten() {
    Broadcast room = new Broadcast();
    subscribe(room, quick);
    room.publish(new byte[65 << 20]);
    assertThatThrownBy(() -> room.publish("more")).hasMessageContaining("bytes behind");
    loop.close();
    room.publish("to nobody");
    assertThat(room.audiences).isEmpty();
  }

  @Test
  void subscribersOnAllLoopsSeeOneOrderFromTwoPublishers() throws Exception {
    Broadcast room = new Broadcast();
    CountDownLatch subscribed = new CountDownLatch(4);
    List<Socket> sockets = new ArrayList<>();
    try (LoopGroup group = LoopGroup.start(2)) {
      Listener listener =
          Net.listen(
              group,
              Address.loopback(0),
              c -> {
                room.subscribe(c);
                subscribed.countDown();
              });
      for (int i = 0; i < 4; i++) sockets.add(Rig.connect(listener.address()));
      subscribed.await();
      for (String name : List.of("a", "b")) {
        Rig.inBackground(() -> {
          for (int i = 0; i < 10_000; i++) room.publish(name + "%04d\n".formatted(i));
          return null;
        });
      }
      List<String> seen = new ArrayList<>();
      for (Socket socket : sockets) {
        try (socket) {
          seen.add(new String(socket.getInputStream().readNBytes(120_000), UTF_8));
        }
      }
      assertThat(seen.stream().distinct().count()).isOne();
      assertThat(seen.get(0).lines().filter(line -> line.startsWith("a")))
          .hasSize(10_000)
          .isSorted();
    }
  }

  @Test
  void theChatCommandSendsEachLineToEveryClient() throws Exception {
    try (Child chat = Child.tool("chat", "--listen", "0", "--loops", "2");
        Socket first = Rig.connect(chat.address())) {
      first.getOutputStream().write("one\r\n".getBytes(UTF_8));
      assertThat(first.getInputStream().readNBytes(4)).asString(UTF_8).isEqualTo("one\n");
      try (Child socat = Child.program("socat", "-t", "30", "-", "TCP:" + chat.address())) {
        socat.input("two".getBytes(UTF_8)).awaitOutput("two\n");
      }
      assertThat(first.getInputStream().readNBytes(4)).asString(UTF_8).isEqualTo("two\n");
    }
  }

  @Test
  void aLoopWithAllTheTasksItTakesKeepsItsSubscribersAndStillShutsDown() throws Exception {
    Broadcast room = new Broadcast();
    subscribe(room, quick);
    Listener listener = Net.listen(loop, Address.loopback(0), Connection::close);
    for (int i = 0; i < 1 << 20; i++) loop.execute(() -> {});
    assertThatThrownBy(() -> loop.execute(() -> {})).hasMessageContaining("tasks are waiting");
    room.publish("news");
    var finished = listener.shutdown(Await.PATIENCE);
    Await.stepUntil(loop, "both happen", () -> finished.isDone() && quick.text().equals("news"));
  }
}
