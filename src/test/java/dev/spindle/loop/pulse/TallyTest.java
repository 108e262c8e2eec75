package dev.spindle.loop.pulse;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TallyTest {
  private static final long SECOND = 1_000_000_000;

  private final Tally tally = new Tally();

  private void turn(long from, long to) {
    tally.beginTurn(from * SECOND);
    tally.endTurn(to * SECOND);
  }

  private void assertLoad(long at, long busy, double utilisation, long lag) {
    assertThat(tally.load(at * SECOND))
        .isEqualTo(new Tally.Load(busy * SECOND, utilisation, lag * SECOND));
  }

  @Test
  void aBusySpellFadesWhileTheLoopSleeps() {
    turn(1, 3);
    assertLoad(4, 2, 0.5, 2);
    assertLoad(8, 2, 0.25, 2);
    assertLoad(10, 2, 0, 0);
  }

  @Test
  void theTurnUnderWayCounts() {
    tally.beginTurn(SECOND);
    assertLoad(2, 1, 0.5, 1);
    assertLoad(61, 60, 1, 60);
    tally.endTurn(62 * SECOND);
    assertLoad(63, 61, 7 / 8.0, 61);
  }

  @Test
  void aLongSleepDoesNotDiluteWhatFollows() {
    turn(0, 1);
    turn(1000, 1003);
    turn(1004, 1006);
    assertLoad(1008, 6, 5 / 8.0, 3);
  }
}
