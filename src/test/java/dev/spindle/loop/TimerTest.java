package dev.spindle.loop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.support.Await;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class TimerTest {
  private static final long MILLI = 1_000_000;

  // It starts just short of overflow, as System.nanoTime may.
  private long clock = Long.MAX_VALUE - 5;
  private final List<Object> fired = new ArrayList<>();

  private Loop open() throws IOException {
    return Loop.open(() -> clock);
  }

  private void pass(Loop loop, long nanos) {
    clock += nanos;
    loop.step();
  }

  @Property(seed = "1", tries = 100)
  void timersFireAsAMapOfDeadlinesSaysTheyShould(@ForAll long seed) throws Exception {
    Random random = new Random(seed);
    try (Loop loop = open()) {
      // In the order of setting. Few distinct delays make many ties.
      Map<Integer, Long> model = new LinkedHashMap<>();
      List<Timer> timers = new ArrayList<>();
      List<Integer> ran = new ArrayList<>();
      int spread = random.nextBoolean() ? 1000 : 16;
      for (int i = 0; i < 1000; i++) {
        int id = random.nextInt(timers.size() + 1);
        long delay = random.nextInt(spread);
        int action = random.nextInt(10);
        if (id == timers.size() || action < 2) {
          int next = timers.size();
          timers.add(loop.after(Duration.ofNanos(delay), () -> ran.add(next)));
          model.put(next, loop.now() + delay);
        } else if (action < 7) {
          timers.get(id).reset(Duration.ofNanos(delay));
          model.remove(id);
          model.put(id, loop.now() + delay);
        } else if (action < 9) {
          assertThat(timers.get(id).cancel()).isEqualTo(model.remove(id) != null);
        } else {
          long then = loop.now() + delay / 8;
          List<Integer> due =
              model.keySet().stream()
                  .filter(each -> model.get(each) <= then)
                  .sorted(Comparator.comparing(model::get))
                  .toList();
          ran.clear();
          pass(loop, delay / 8);
          assertThat(ran).isEqualTo(due);
          due.forEach(model::remove);
        }
      }
    }
  }

  @Test
  void aMillionTimersAreSetResetCancelledAndFiredInOrder() throws Exception {
    try (Loop loop = open()) {
      int count = 1_000_000;
      int[] next = {0};
      Timer[] timers = new Timer[count];
      Random random = new Random(1);
      for (int i = 0; i < count; i++) {
        int id = i;
        timers[i] =
            loop.after(
                Duration.ofNanos(random.nextInt(count)), () -> next[0] += next[0] == id ? 2 : 1);
      }
      for (int i = 0; i < count; i++) timers[i].reset(Duration.ofNanos(i));
      for (int i = 1; i < count; i += 2) timers[i].cancel();
      clock += count;
      Await.stepUntil(loop, "all have fired", loop.timers::isEmpty);
      assertThat(next[0]).isEqualTo(count);
    }
  }

  @Test
  void timersWithOneDeadlineFireInTheOrderTheyWereSet() throws Exception {
    try (Loop loop = open()) {
      List<Integer> ids = IntStream.range(0, 100).boxed().toList();
      ids.forEach(id -> loop.after(Duration.ofMillis(1), () -> fired.add(id)));
      pass(loop, MILLI);
      assertThat(fired).isEqualTo(ids);
    }
  }

  @Test
  void aNeverTimerDoesNotFireBesideAnOverdueOne() throws Exception {
    try (Loop loop = open()) {
      pass(loop, MILLI);
      for (TimeUnit unit : TimeUnit.values()) {
        loop.after(Duration.ofNanos(unit.toNanos(Long.MAX_VALUE)), () -> fired.add(unit));
      }
      loop.after(Duration.ofMillis(Long.MAX_VALUE), () -> fired.add("millis"));
      loop.every(ChronoUnit.FOREVER.getDuration(), () -> fired.add("forever"));
      loop.after(Duration.ofDays(36_500), () -> fired.add("century"));
      loop.after(Duration.ofSeconds(Long.MIN_VALUE), () -> fired.add("overdue"));
      loop.step();
      loop.step(Duration.ofMillis(1));
      assertThat(fired).containsExactly("overdue");
      pass(loop, Duration.ofDays(36_500).toNanos());
      assertThat(fired).containsExactly("overdue", "century");
    }
  }

  @Test
  void anIntervalKeepsItsBeatAndDropsMissedTicks() throws Exception {
    try (Loop loop = open()) {
      loop.every(
          Duration.ofMillis(10),
          () -> {
            fired.add(loop.now() / MILLI);
            clock += (fired.size() == 3 ? 35 : 4) * MILLI;
          });
      while (fired.size() < 6) pass(loop, MILLI);
      assertThat(fired).containsExactly(10L, 20L, 30L, 66L, 71L, 80L);
    }
  }

  @Test
  void aTimerSetAfterSlowWorkIsNotANanosecondEarly() throws Exception {
    try (Loop loop = open()) {
      loop.execute(() -> {
        clock += 50 * MILLI;
        loop.after(Duration.ofMillis(20), () -> fired.add("late"));
      });
      loop.step();
      pass(loop, 20 * MILLI - 1);
      assertThat(fired).isEmpty();
      pass(loop, 1);
      assertThat(fired).hasSize(1);
    }
  }

  @Test
  void aTimerThatKeepsGoingBackToThePastStarvesNoOther() throws Exception {
    try (Loop loop = open()) {
      Timer[] greedy = new Timer[1];
      greedy[0] = loop.after(Duration.ZERO, () -> greedy[0].resetAt(0));
      loop.after(Duration.ofMillis(1), () -> fired.add("other"));
      for (int i = 0; i < 3; i++) pass(loop, MILLI);
      assertThat(fired).containsExactly("other");
    }
  }

  @Test
  void anIntervalCanCancelItself() throws Exception {
    try (Loop loop = open()) {
      Timer[] timer = new Timer[1];
      timer[0] = loop.every(Duration.ofMillis(1), () -> fired.add(timer[0].cancel()));
      for (int i = 0; i < 3; i++) pass(loop, MILLI);
      assertThat(fired).containsExactly(true);
    }
  }
}
