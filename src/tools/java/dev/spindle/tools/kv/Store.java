package dev.spindle.tools.kv;

import dev.spindle.loop.Loop;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Keys and their values, shared by any number of loops, and bounded in bytes. */
public final class Store {
  static final long FOREVER = Long.MAX_VALUE;

  /** Roughly what the map and the headers of its objects add to each key. */
  private static final int OVERHEAD_BYTES = 128;

  private static final Duration SWEEP_INTERVAL = Duration.ofMillis(100);
  private static final int SWEEP_KEYS = 2000;
  private static final long ORIGIN = System.nanoTime();

  /** A value, and when it expires on the scale of {@link Store#now}. */
  static final class Entry {
    final byte[] value;
    final long expiry;

    Entry(byte[] value, long expiry) {
      this.value = value;
      this.expiry = expiry;
    }

    boolean hasExpired() {
      return expiry != FOREVER && expiry <= now();
    }
  }

  private final Map<String, Entry> entries = new ConcurrentHashMap<>();
  private final AtomicLong usedBytes = new AtomicLong();
  private final AtomicBoolean sweeping = new AtomicBoolean();
  private final long maxBytes;
  private Iterator<String> sweep = Collections.emptyIterator();

  public Store(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** Returns milliseconds on a clock that does not jump. */
  static long now() {
    return (System.nanoTime() - ORIGIN) / 1_000_000;
  }

  /** Has the first loop that asks free the expired keys that nobody reads again. */
  public void sweepOn(Loop loop) {
    if (sweeping.getAndSet(true)) return;
    sweepSome(loop);
  }

  private void sweepSome(Loop loop) {
    if (!sweep.hasNext()) sweep = entries.keySet().iterator();
    int gone = 0;
    for (int i = 0; i < SWEEP_KEYS && sweep.hasNext(); i++) {
      if (get(sweep.next()) == null) gone++;
    }
    // At a fixed pace, keys could expire faster than they are freed, and fill the store.
    loop.after(gone > SWEEP_KEYS / 10 ? Duration.ZERO : SWEEP_INTERVAL, () -> sweepSome(loop));
  }

  @Nullable Entry get(String key) {
    Entry entry = entries.get(key);
    if (entry == null || !entry.hasExpired()) return entry;
    replace(key, entry, null);
    return null;
  }

  /** Changes a key if it still has the entry that the caller saw. Null stands for no entry. */
  boolean replace(String key, @Nullable Entry seen, @Nullable Entry next) {
    long growth = weight(key, next) - weight(key, seen);
    if (growth > 0 && usedBytes.get() + growth > maxBytes) {
      throw new Refusal("OOM the store is full at " + maxBytes + " bytes");
    }
    boolean changed;
    if (seen == null) changed = next == null || entries.putIfAbsent(key, next) == null;
    else changed = next == null ? entries.remove(key, seen) : entries.replace(key, seen, next);
    if (changed && growth != 0) usedBytes.addAndGet(growth);
    return changed;
  }

  private static long weight(String key, @Nullable Entry entry) {
    return entry == null ? 0 : (long) OVERHEAD_BYTES + key.length() + entry.value.length;
  }
}
