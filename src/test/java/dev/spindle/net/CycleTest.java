package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.buffer.Input;
import dev.spindle.net.Stage.Medium;
import dev.spindle.support.MoreTries;
import dev.spindle.support.Recorder;
import dev.spindle.support.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.lifecycle.AddLifecycleHook;

/** Back-pressure that goes round in a circle, and one reader among several that never reads. */
@AddLifecycleHook(MoreTries.class)
class CycleTest {
  private static final int MARK = Options.DEFAULT.highWaterBytes;

  /** A queue may pass its mark by what one callback writes. */
  private static final int OVERSHOOT = 2 * Hub.READ_BYTES;

  /** Passes its input on to another connection, and checks that it is the same load each lap. */
  private static final class Station extends Recorder {
    private final Connection next;
    private final byte[] load;
    private final int copies;
    long passed;
    long longestQueue;

    Station(Connection next, byte[] load, int copies) {
      this.next = next;
      this.load = load;
      this.copies = copies;
    }

    @Override
    public void onData(Connection connection, Input in) {
      int at = (int) (passed % load.length);
      byte[] piece = in.readBytes(Math.min(in.size(), load.length - at));
      assertThat(Arrays.mismatch(piece, 0, piece.length, load, at, at + piece.length)).isNegative();
      passed += piece.length;
      for (int i = 0; i < copies; i++) next.write(piece);
      longestQueue = Math.max(longestQueue, next.queuedBytes());
    }

    @Override
    public void onBroken(Connection connection, ConnectionException failure) {
      connection.abort();
    }

    @Override
    public void onClose(Connection connection, ConnectionException failure) {
      super.onClose(connection, failure);
      next.abort();
    }
  }

  /** Joins links so that what each server reads is written to the client of the next. */
  private static List<Station> ring(
      Stage stage, List<Medium> media, Options options, byte[] load, int copies) throws Exception {
    List<Net.Pair> links = new ArrayList<>();
    for (Medium medium : media) links.add(stage.open(medium, options));
    List<Station> stations = new ArrayList<>();
    for (int i = 0; i < links.size(); i++) {
      Connection server = links.get(i).server();
      stations.add(new Station(links.get((i + 1) % links.size()).client(), load, copies));
      server.handle(stations.get(i));
      links.get(i).client().handle(new Station(server, load, 1));
    }
    links.get(0).client().write(load);
    return stations;
  }

  @Property(seed = "1", tries = 12)
  void aLoadThatCannotFillEveryQueueGoesRoundARingForEver(
      @ForAll @Size(min = 1, max = 3) List<Medium> media,
      @ForAll @IntRange(min = 1, max = 8) int eighths)
      throws Exception {
    // A queue that has been full holds its source back down to half of its mark.
    byte[] load = Rig.randomBytes(media.size() * MARK / 2 * eighths / 8);
    try (Stage stage = new Stage()) {
      Station first = ring(stage, media, Stage.PATIENT, load, 1).get(0);
      stage.until("ten laps", () -> first.passed >= 10L * load.length);
      assertThat(first.closed).isNotDone();
    }
  }

  @Property(seed = "2", tries = 8)
  void aRingThatMultipliesItsLoadJamsWithBoundedQueuesUntilTheStallTimeout(
      @ForAll @Size(min = 1, max = 3) List<Medium> media) throws Exception {
    try (Stage stage = new Stage()) {
      Net.Pair bystander = stage.open(Medium.TCP, Stage.PATIENT);
      Recorder echoes = new Recorder();
      bystander.client().handle(echoes);
      bystander.server().handle(Connection::write);
      Options options = Stage.PATIENT.stallTimeout(Duration.ofHours(1));
      List<Station> stations = ring(stage, media, options, new byte[MARK], 2);
      stage.until("it jams", () -> stations.stream().allMatch(s -> !s.next.isWritable()));
      bystander.client().write("ping");
      stage.until("another is served", () -> echoes.text().equals("ping"));
      stage.until(
          "the ring is taken down",
          () -> (stage.nanos += 60e9) < 0 || stations.stream().allMatch(s -> s.closed.isDone()));
      assertThat(stations).allMatch(station -> station.longestQueue <= MARK + OVERSHOOT);
      assertThat(stations).noneMatch(station -> station.closed.join() == null);
    }
  }

  @Property
  void aClientCanUploadToAnEchoFromInsideOnData(@ForAll Medium medium) throws Exception {
    byte[] upload = Rig.randomBytes(3_000_000);
    try (Stage stage = new Stage()) {
      Net.Pair pair = stage.open(medium, Stage.PATIENT);
      Recorder echoes = new Recorder();
      pair.server().handle(Connection::write);
      pair.server().write("!");
      pair.client()
          .handle((client, greeting) -> {
            greeting.skip(1);
            client.write(upload);
            client.handle(echoes);
          });
      stage.until("all comes back", () -> echoes.bytes.size() == upload.length);
      assertThat(Arrays.mismatch(echoes.bytes.toByteArray(), upload)).isNegative();
    }
  }

  @Property(seed = "3", tries = 8)
  void aSubscriberThatNeverReadsHoldsNobodyUp(
      @ForAll Broadcast.Policy policy,
      @ForAll Medium deafOn,
      @ForAll @Size(min = 1, max = 3) List<Medium> readersOn,
      @ForAll @IntRange(min = 100, max = 40_000) int size)
      throws Exception {
    int backlog = 2 * MARK;
    byte[] all = Rig.randomBytes((1_200_000 / size) * size);
    Broadcast room = new Broadcast(policy, backlog);
    try (Stage stage = new Stage()) {
      Net.Pair deaf = stage.open(deafOn, Stage.PATIENT);
      room.subscribe(deaf.server());
      List<Recorder> readers = new ArrayList<>();
      for (Medium medium : readersOn) {
        Net.Pair pair = stage.open(medium, Stage.PATIENT);
        readers.add(new Recorder());
        pair.client().handle(readers.getLast());
        pair.server().handle(new Recorder());
        room.subscribe(pair.server());
      }
      for (int sent = 0; sent < all.length; sent += size) {
        room.publish(Arrays.copyOfRange(all, sent, sent + size));
        int due = sent - MARK;
        stage.until("readers keep up", () -> readers.stream().allMatch(r -> r.bytes.size() >= due));
        assertThat(deaf.server().queuedBytes()).isLessThan(backlog + MARK);
      }
      stage.until(
          "all arrives", () -> readers.stream().allMatch(r -> r.bytes.size() == all.length));
      assertThat(readers).allMatch(reader -> Arrays.equals(reader.bytes.toByteArray(), all));
      assertThat(deaf.server().isOpen()).isEqualTo(policy != Broadcast.Policy.DISCONNECT);
      assertThat(room.dropped() > 0).isEqualTo(deaf.server().isOpen());
    }
  }
}
