package dev.spindle.process;

import dev.spindle.loop.Loop;
import dev.spindle.loop.Watch;
import dev.spindle.sys.Epoll;
import dev.spindle.sys.Signal;
import dev.spindle.sys.SignalTrap;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * A signal that arrives as a callback on a loop. It belongs to the loop's thread, and closes with
 * the loop if nobody has closed it before. Every watch of a signal is called, on whichever loop;
 * repeats that come before a loop has turned are one call. When the last watch of a signal closes,
 * the handler from before is put back.
 */
public final class SignalWatch implements AutoCloseable {
  private final Loop loop;
  private final Signal signal;
  private final Runnable callback;
  private final Open open;
  private final SignalTrap trap;
  private final Watch watch;

  private SignalWatch(Loop loop, Signal signal, Runnable callback) throws IOException {
    this.loop = loop;
    this.signal = signal;
    this.callback = Objects.requireNonNull(callback);
    open = loop.local(Open.class, _ -> new Open());
    trap = SignalTrap.open(signal);
    try {
      watch = loop.watch(trap.descriptor(), Epoll.IN | Epoll.ET, events -> deliver());
    } catch (IOException | RuntimeException e) {
      trap.close();
      throw e;
    }
    open.watches.add(this);
  }

  /** Calls back each time the process gets a signal, in place of what the JVM would do. */
  public static SignalWatch on(Loop loop, Signal signal, Runnable callback) throws IOException {
    return new SignalWatch(loop, signal, callback);
  }

  private void deliver() {
    try {
      if (trap.take()) callback.run();
    } catch (Throwable t) {
      // Were this to reach the loop, it would close the watch, and the signal would go nowhere.
      loop.report("the callback for SIG" + signal + " threw", t);
    }
  }

  /** Stops the callbacks. May be repeated. */
  @Override
  public void close() {
    loop.checkThread();
    if (!open.watches.remove(this)) return;
    watch.close();
    trap.close();
  }

  /** The watches of one loop. */
  private static final class Open implements AutoCloseable {
    final Set<SignalWatch> watches = new LinkedHashSet<>();

    @Override
    public void close() {
      List.copyOf(watches).forEach(SignalWatch::close);
    }
  }
}
