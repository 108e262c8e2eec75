package dev.spindle.net;

import dev.spindle.net.Stage.Medium;
import dev.spindle.support.MoreTries;
import java.time.Duration;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.lifecycle.AddLifecycleHook;

/**
 * Random calls on both ends of a connection, from every kind of place, against {@link ModelEnd}.
 */
@AddLifecycleHook(MoreTries.class)
class SequenceTest {
  enum Call {
    WRITE,
    PAUSE,
    RESUME,
    NIBBLE,
    COMPLETE,
    END,
    CLOSE,
    FAIL,
    ABORT
  }

  enum Place {
    OUTSIDE,
    TIMER,
    TASK,
    ON_DATA,
    AWAIT,
    OFFLOAD
  }

  /** The loop takes {@code turns} turns after the call is made or arranged. */
  record Step(boolean onClient, Call call, int size, Place place, int turns) {}

  private Stage stage;
  private Medium medium;
  private ModelEnd client;
  private ModelEnd server;
  private int scheduled;

  @Provide
  Arbitrary<List<Step>> steps() {
    Arbitrary<Call> calls =
        Arbitraries.frequency(
            Tuple.of(30, Call.WRITE),
            Tuple.of(8, Call.PAUSE),
            Tuple.of(6, Call.RESUME),
            Tuple.of(3, Call.NIBBLE),
            Tuple.of(5, Call.COMPLETE),
            Tuple.of(3, Call.END),
            Tuple.of(2, Call.CLOSE),
            Tuple.of(1, Call.FAIL),
            Tuple.of(1, Call.ABORT));
    Arbitrary<Integer> sizes =
        Arbitraries.of(10, 5000, 70_000, ModelEnd.MAX_WRITE)
            .flatMap(most -> Arbitraries.integers().between(most / 5 - 2, most));
    return Combinators.combine(
            Arbitraries.of(false, true),
            calls,
            sizes,
            Arbitraries.of(Place.class),
            Arbitraries.of(0, 1, 2, 5))
        .as(Step::new)
        .list()
        .ofMaxSize(30);
  }

  @Property(seed = "1", tries = 300)
  void inMemory(@ForAll("steps") List<Step> steps) throws Exception {
    play(Medium.MEMORY, steps);
  }

  @Property(seed = "2", tries = 150)
  void onUnixSockets(@ForAll("steps") List<Step> steps) throws Exception {
    play(Medium.UNIX, steps);
  }

  @Property(seed = "3", tries = 150)
  void onTcp(@ForAll("steps") List<Step> steps) throws Exception {
    play(Medium.TCP, steps);
  }

  @Property(seed = "4", tries = 40)
  void overTlsInMemory(@ForAll("steps") List<Step> steps) throws Exception {
    play(Medium.TLS_IN_MEMORY, steps);
  }

  @Property(seed = "5", tries = 40)
  void overTlsOnTcp(@ForAll("steps") List<Step> steps) throws Exception {
    play(Medium.TLS_ON_TCP, steps);
  }

  private void play(Medium on, List<Step> steps) throws Exception {
    try (Stage opened = new Stage()) {
      stage = opened;
      medium = on;
      scheduled = 0;
      Net.Pair pair = stage.open(medium, Stage.PATIENT);
      client = new ModelEnd(stage, pair.client(), "client");
      server = new ModelEnd(stage, pair.server(), "server");
      client.peer = server;
      server.peer = client;
      List<ModelEnd> both = List.of(client, server);
      // Half of the sequences begin while a handshake is still under way.
      if (steps.size() % 2 == 0) stage.until(both, () -> client.toldOpen && server.toldOpen);
      for (Step step : steps) {
        arrange(step.onClient ? client : server, step);
        for (int i = 0; i < step.turns; i++) {
          stage.nanos += 1_000_000;
          stage.step(Duration.ZERO);
        }
      }
      stage.until(
          both, () -> release(client) & release(server) && isQuiet(client) && isQuiet(server));
      both.forEach(end -> end.onInput.clear());
      both.forEach(ModelEnd::end);
      stage.until(both, () -> client.toldClose && server.toldClose);
      both.forEach(this::checkOutcome);
    }
  }

  private void arrange(ModelEnd end, Step step) {
    Runnable action = () -> act(end, step);
    Runnable counted =
        () -> {
          scheduled--;
          action.run();
        };
    switch (step.place) {
      case OUTSIDE -> action.run();
      case ON_DATA -> end.onInput.add(action);
      case AWAIT -> end.await(false, action);
      case OFFLOAD -> end.await(true, action);
      case TIMER -> {
        scheduled++;
        stage.loop.after(Duration.ofMillis(step.size % 7), counted);
      }
      case TASK -> {
        scheduled++;
        stage.loop.execute(counted);
      }
    }
  }

  private static void act(ModelEnd end, Step step) {
    switch (step.call) {
      case WRITE -> end.write(step.size);
      case PAUSE -> end.pause(true);
      case RESUME -> end.pause(false);
      case NIBBLE -> end.bite = 500 + step.size;
      case END -> end.end();
      case CLOSE -> end.close();
      case FAIL -> end.fail();
      case ABORT -> end.abort();
      case COMPLETE -> {
        // The latest first, so that results are ready out of order.
        if (!end.stages.isEmpty()) end.stages.removeLast().complete(null);
      }
    }
  }

  /** Stops holding an end back, and returns whether it has no more calls to come. */
  private boolean release(ModelEnd end) {
    if (end.paused) end.pause(false);
    while (!end.stages.isEmpty()) end.stages.removeLast().complete(null);
    return scheduled == 0 && !end.isAwaiting();
  }

  /** Everything must arrive by itself, with no end or further write to push it along. */
  private static boolean isQuiet(ModelEnd end) {
    ModelEnd peer = end.peer;
    if (end.isRough() || peer.isRough()) return true;
    return peer.received == end.accepted && (end.ended ? peer.toldEnd : !end.owedDrain);
  }

  private void checkOutcome(ModelEnd end) {
    ModelEnd peer = end.peer;
    boolean whole = end.received == peer.accepted;
    // A Unix socket has no reset.
    if (end.toldEnd && (medium != Medium.UNIX || !(peer.aborted || peer.failed))) {
      end.check(whole, "a stream that was cut had a clean end");
      end.check(peer.ended || peer.closed, "a reset was taken for an end");
    }
    if (end.failure == null) end.check(end.toldEnd || end.isRough(), "a clean close had no end");
    if (!end.isRough() && !peer.aborted) end.check(whole, "bytes were lost");
    boolean cutHandshake = medium.isTls() && peer.closed && !peer.toldOpen;
    if (!end.aborted && !end.failed && !peer.aborted && !peer.failed && !cutHandshake) {
      end.check(end.failure == null, "it failed for no reason");
    }
  }
}
