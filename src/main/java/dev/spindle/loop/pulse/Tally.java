package dev.spindle.loop.pulse;

import java.lang.invoke.VarHandle;

/**
 * One loop's counters, and the timing of its turns. Only the loop writes them, with plain stores;
 * any thread reads them. They sit in the middle of one array, so that wherever the collector moves
 * it, they share no cache line with anything else. Times are nanoseconds since the loop opened.
 */
public final class Tally {
  /** Two cache lines, since processors fetch them in pairs. */
  private static final int PADDING = 16;

  private static final int BEATS = PADDING;
  private static final int TURN_START = PADDING + 1;
  private static final int BUSY = PADDING + 2;
  private static final int WINDOW_END = PADDING + 3;
  private static final int WINDOW_BUSY = PADDING + 4;
  private static final int WINDOW_LONGEST = PADDING + 5;

  /** Bytes read from stream sockets. */
  public static final int BYTES_IN = PADDING + 6;

  /** Bytes sent to stream sockets. */
  public static final int BYTES_OUT = PADDING + 7;

  /** Connections that are open. */
  public static final int OPEN = PADDING + 8;

  /** Connections that were ever opened. */
  public static final int OPENED = PADDING + 9;

  /** Times that a listener stopped accepting. */
  public static final int ACCEPT_PAUSES = PADDING + 10;

  /** Connections that closed with no failure. */
  public static final int CLEAN_CLOSES = PADDING + 11;

  private static final int LAST_BUSY = PADDING + 12;
  private static final int LAST_LONGEST = PADDING + 13;

  /** Turns that have begun. */
  public static final int TURNS = PADDING + 14;

  /** The first of the counts of failed connections, one for each reason. */
  public static final int FAILED_CLOSES = PADDING + 15;

  private static final int MAX_REASONS = 32;
  private static final long WINDOW_NANOS = 5_000_000_000L;
  private static final long IDLE = -1;

  private final long[] cells = new long[FAILED_CLOSES + MAX_REASONS + PADDING];

  /** The readers' own: the most that one of them has been told. */
  private long busyTold;

  Tally() {
    cells[TURN_START] = IDLE;
    cells[WINDOW_END] = WINDOW_NANOS;
  }

  /** Adds to a counter. */
  public void add(int counter, long amount) {
    cells[counter] += amount;
  }

  /** Reads a counter. */
  public long get(int counter) {
    VarHandle.acquireFence();
    return cells[counter];
  }

  /** Says that the loop has got as far as another callback. */
  public void beat() {
    cells[BEATS]++;
  }

  /** Returns a number that stays the same for as long as one callback runs. */
  public long beats() {
    return get(BEATS);
  }

  boolean isInTurn() {
    return get(TURN_START) != IDLE;
  }

  void beginTurn(long now) {
    beat();
    cells[TURN_START] = now;
  }

  void endTurn(long now) {
    long start = cells[TURN_START];
    if (start == IDLE) return;
    cells[TURN_START] = IDLE;
    // A reader that sees the new total must not add this turn to it again.
    VarHandle.storeStoreFence();
    cells[BUSY] += now - start;
    account(cells, start, now);
  }

  /** Adds a turn to the figures of the present window and the one before it. */
  private static void account(long[] cells, long start, long end) {
    long inWindow = end - start;
    if (end >= cells[WINDOW_END]) {
      long windowStart = end - end % WINDOW_NANOS;
      boolean adjacent = windowStart == cells[WINDOW_END];
      inWindow = Math.min(inWindow, end - windowStart);
      long before = Math.min(end - start - inWindow, WINDOW_NANOS);
      cells[LAST_BUSY] = (adjacent ? cells[WINDOW_BUSY] : 0) + before;
      cells[LAST_LONGEST] = adjacent ? cells[WINDOW_LONGEST] : 0;
      cells[WINDOW_BUSY] = 0;
      cells[WINDOW_LONGEST] = 0;
      cells[WINDOW_END] = windowStart + WINDOW_NANOS;
    }
    cells[WINDOW_BUSY] += inWindow;
    cells[WINDOW_LONGEST] = Math.max(cells[WINDOW_LONGEST], end - start);
  }

  /**
   * How hard a loop is working, with the turn under way counted in.
   *
   * @param busyNanos the time in all turns, which never goes down
   * @param utilisation the share of the last 5 to 10 seconds that was in turns
   * @param lagNanos the longest turn in those seconds
   */
  public record Load(long busyNanos, double utilisation, long lagNanos) {}

  synchronized Load load(long now) {
    long busy = get(BUSY);
    VarHandle.acquireFence();
    long[] copy = cells.clone();
    long start = copy[TURN_START] == IDLE ? now : Math.min(copy[TURN_START], now);
    account(copy, start, now);
    busyTold = Math.max(busyTold, busy + now - start);
    long span = now - Math.max(0, copy[WINDOW_END] - 2 * WINDOW_NANOS);
    double share = (double) (copy[WINDOW_BUSY] + copy[LAST_BUSY]) / Math.max(1, span);
    return new Load(
        busyTold, Math.min(1, share), Math.max(copy[WINDOW_LONGEST], copy[LAST_LONGEST]));
  }
}
