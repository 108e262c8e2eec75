package dev.spindle.net;

import dev.spindle.loop.Loop;
import dev.spindle.loop.hook.Errand;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts heap that a peer makes this side keep, such as an upload or a TLS session. When all the
 * holdings of the process pass {@link #MAX_BYTES}, the connections that have held the most for the
 * longest are reset as {@link CloseReason#MEMORY_LIMIT}, so a crowd can neither exhaust the heap
 * nor keep a newcomer out.
 *
 * <p>It belongs to its connection's loop. Its owner {@linkplain #release releases} it, at the
 * latest in {@link Handler#onClose}. No method here runs a callback.
 */
public final class Holding {
  /** What all holdings may add up to: half of the JVM's maximum heap. */
  public static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 2;

  private static final AtomicLong TOTAL_BYTES = new AtomicLong();
  private static final List<Ledger> LEDGERS = new CopyOnWriteArrayList<>();

  private final Connection connection;
  private final Ledger ledger;
  private long bytes;
  private boolean lasting;

  /** Age is counted in turns, which cost no reading of the clock. */
  private long sinceTurn;

  /** Makes an empty holding. */
  public Holding(Connection connection) {
    this.connection = connection;
    ledger = connection.loop().local(Ledger.class, Ledger::new);
  }

  /**
   * Sets the bytes held until the peer finishes something. Growing does not make it younger.
   *
   * @return false if the connection has closed, perhaps because of this call
   */
  public boolean hold(long bytes) {
    return set(bytes, false);
  }

  /**
   * Sets the bytes held for as long as the connection lasts. Such a connection is reset only while
   * holdings of this kind make up three quarters of its loop's, and then the longest unused first.
   *
   * @return false if the connection has closed, perhaps because of this call
   */
  public boolean keep(long bytes) {
    return set(bytes, true);
  }

  /** Notes that the connection is in use, so that the holding's age starts again. */
  public void touch() {
    sinceTurn = ledger.loop.turns();
  }

  /** Holds nothing. It can be used again. */
  public void release() {
    set(0, false);
  }

  private boolean set(long wanted, boolean lasts) {
    ledger.loop.checkThread();
    if (wanted < 0) throw new IllegalArgumentException("cannot hold " + wanted + " bytes");
    long next = connection.lifecycle.isClosed() ? 0 : wanted;
    long added = next - bytes;
    lasting = lasts;
    if (added != 0) {
      if (bytes == 0) {
        ledger.holdings.add(this);
        touch();
      }
      if (next == 0) ledger.holdings.remove(this);
      bytes = next;
      ledger.bytes.addAndGet(added);
      if (TOTAL_BYTES.addAndGet(added) > MAX_BYTES && added > 0) makeRoom();
    }
    return !connection.lifecycle.isClosed();
  }

  private void makeRoom() {
    Ledger heaviest = ledger;
    for (Ledger other : LEDGERS) {
      if (other.bytes.get() > heaviest.bytes.get()) heaviest = other;
    }
    if (heaviest == ledger) ledger.evict();
    else if (!heaviest.asked.getAndSet(true)) Errand.tryOn(heaviest.loop, heaviest::evict);
  }

  private double blame() {
    return (double) bytes * (1 + ledger.loop.turns() - sinceTurn);
  }

  /** The holdings of one loop. Other loops read its size, and ask it to evict. */
  private static final class Ledger implements AutoCloseable {
    final Loop loop;
    final Set<Holding> holdings = new HashSet<>();
    final AtomicLong bytes = new AtomicLong();
    final AtomicBoolean asked = new AtomicBoolean();

    Ledger(Loop loop) {
      this.loop = loop;
      LEDGERS.add(this);
    }

    /** Gives up an eighth at least, so that the sorting is seldom done. */
    void evict() {
      asked.set(false);
      if (TOTAL_BYTES.get() <= MAX_BYTES) return;
      long all = bytes.get();
      long unfinished = holdings.stream().filter(h -> !h.lasting).mapToLong(h -> h.bytes).sum();
      boolean lastingFirst = unfinished <= all / 4;
      List<Holding> suspects = new ArrayList<>(holdings);
      suspects.sort(
          Comparator.comparing((Holding h) -> h.lasting == lastingFirst)
              .thenComparingDouble(Holding::blame)
              .reversed());
      for (Holding suspect : suspects) {
        if (bytes.get() <= all - all / 8 && TOTAL_BYTES.get() <= MAX_BYTES) return;
        // The rest of the excess is for another loop to give up.
        if (bytes.get() <= all / 2) return;
        String detail =
            "it held "
                + suspect.bytes
                + " bytes of heap when all connections together passed half of it; raise -Xmx";
        suspect.release();
        suspect.connection.lifecycle.abort(CloseReason.MEMORY_LIMIT, detail);
      }
    }

    @Override
    public void close() {
      LEDGERS.remove(this);
      List.copyOf(holdings).forEach(Holding::release);
    }
  }
}
