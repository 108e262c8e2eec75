package dev.spindle.loop.pulse;

import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The origins of things too numerous to have a field for one. The loop's thread only; it stays
 * empty unless origins are on, and its owner forgets each thing that ends.
 *
 * @param <K> what has an origin
 */
public final class Origins<K> {
  private final Pulse pulse;
  private final String kind;
  private final IdentityHashMap<K, Origin> noted = new IdentityHashMap<>();

  /** Makes an empty set for one kind of thing, such as "fiber". */
  public Origins(Pulse pulse, String kind) {
    this.pulse = pulse;
    this.kind = kind;
  }

  /** Notes the caller's stack, if origins are on. */
  public void note(K key) {
    if (pulse.origins) noted.put(key, new Origin(kind));
  }

  /** Adds the origin of something, if it has one, to what it threw. */
  public void addTo(K key, @Nullable Throwable thrown) {
    Origin origin = noted.isEmpty() ? null : noted.get(key);
    if (origin != null) origin.addTo(thrown);
  }

  /** Lets go of something that has ended. */
  public void forget(K key) {
    if (!noted.isEmpty()) noted.remove(key);
  }
}
