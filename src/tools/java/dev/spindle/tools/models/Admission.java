package dev.spindle.tools.models;

import dev.spindle.sys.Descriptors;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Accepts clients, and refuses those for whom there is no descriptor. At the limit accept fails and
 * leaves the client queued, so a server would spin while the client hangs. This keeps a descriptor
 * spare, and gives it up for long enough to accept that client and close it. One thread uses it.
 */
final class Admission<C> {
  /** Accepts, and returns null if the listener does not block and nobody is waiting. */
  interface Source<C> {
    @Nullable C accept() throws IOException;
  }

  private static final long PAUSE_NANOS = 10_000_000;

  private final Source<C> source;
  private final Consumer<C> close;
  private int spare = Descriptors.eventfd();
  private boolean stuck;

  Admission(Source<C> source, Consumer<C> close) throws SysException {
    this.source = source;
    this.close = close;
  }

  /** Returns a client, or null if there is none to be had now. */
  @Nullable C next() {
    stuck = false;
    // The JIT compiler opens files for a moment, and may have had the spare's place. If a client
    // took that place now, there would be no way to refuse the next.
    if (spare < 0) return nextWithSpare();
    try {
      return source.accept();
    } catch (IOException e) {
      return nextWithSpare();
    }
  }

  /** Returns whether the last call failed, so that clients may still be queued. */
  boolean isStuck() {
    return stuck;
  }

  private @Nullable C nextWithSpare() {
    if (spare >= 0) Descriptors.close(spare);
    try {
      C client;
      // While accept waited, other clients may have left and made room.
      while ((client = source.accept()) != null) {
        if (takeSpare()) return client;
        Notices.once("refusing clients: out of descriptors; raise the limit with `ulimit -n`");
        close.accept(client);
      }
    } catch (IOException e) {
      Notices.once(String.valueOf(e.getMessage()));
      stuck = true;
      LockSupport.parkNanos(PAUSE_NANOS);
    }
    takeSpare();
    return null;
  }

  private boolean takeSpare() {
    try {
      spare = Descriptors.eventfd();
    } catch (SysException e) {
      spare = -1;
    }
    return spare >= 0;
  }
}
