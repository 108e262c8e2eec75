package dev.spindle.buffer.pool;

import org.jspecify.annotations.Nullable;

/**
 * A link in an {@link Output}: a {@link Block} of bytes, or something else that goes out in turn.
 */
public abstract class Segment {
  @Nullable Segment next;

  /** Makes a segment that is in no queue. */
  protected Segment() {}

  /** Returns the segment after this one. */
  public final @Nullable Segment next() {
    return next;
  }

  /** Lets go of what the segment holds, once it has left its queue. */
  public abstract void release(Pool pool);
}
