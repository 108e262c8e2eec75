package dev.spindle.loop;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/**
 * Several loops, each running on a thread of its own, to use several cores. Any thread may use the
 * group. Whoever starts it closes it; until then its threads keep the JVM alive.
 */
public final class LoopGroup implements AutoCloseable {
  private final List<Loop> loops = new CopyOnWriteArrayList<>();
  private final List<Thread> threads = new ArrayList<>();
  private final List<CompletableFuture<Void>> ends = new ArrayList<>();

  private LoopGroup() {}

  /** Starts this many loops. */
  public static LoopGroup start(int count) throws IOException {
    return start(count, loop -> {});
  }

  /** Starts this many loops, and sets each one up on its own thread before it runs. */
  public static LoopGroup start(int count, Consumer<Loop> setUp) throws IOException {
    if (count < 1) throw new IllegalArgumentException("a group needs a loop or more, not " + count);
    LoopGroup group = new LoopGroup();
    try {
      for (int i = 0; i < count; i++) group.add("spindle-loop-" + i, setUp);
      return group;
    } catch (CompletionException e) {
      group.close();
      if (e.getCause() instanceof IOException cause) throw cause;
      if (e.getCause() instanceof RuntimeException cause) throw cause;
      if (e.getCause() instanceof Error cause) throw cause;
      throw e;
    } catch (RuntimeException | Error e) {
      // No thread could be started, most likely. Those that were would keep the JVM alive.
      group.close();
      throw e;
    }
  }

  private void add(String name, Consumer<Loop> setUp) {
    CompletableFuture<Loop> opened = new CompletableFuture<>();
    CompletableFuture<Void> ended = new CompletableFuture<>();
    Runnable life =
        () -> {
          try (Loop loop = Loop.open()) {
            setUp.accept(loop);
            opened.complete(loop);
            loop.run();
          } catch (Throwable t) {
            if (!opened.completeExceptionally(t)) {
              ended.completeExceptionally(t);
              // Otherwise join would go on waiting, and nobody would hear of it.
              stop();
            }
          } finally {
            ended.complete(null);
          }
        };
    Thread thread = new Thread(life, name);
    thread.setDaemon(false);
    thread.start();
    threads.add(thread);
    loops.add(opened.join());
    ends.add(ended);
  }

  /** Returns the loops. Reach each one through {@link Loop#execute}. */
  public List<Loop> loops() {
    return List.copyOf(loops);
  }

  /** Tells each loop to stop and then close, and returns at once. A callback may call this. */
  public void stop() {
    for (Loop loop : loops) loop.stop();
  }

  /** Waits until every loop has closed. If one broke down, the rest stop, and this throws why. */
  public void join() {
    for (Loop loop : loops) {
      if (loop.isCurrent()) {
        throw new IllegalStateException("a loop cannot wait for its own group; call stop()");
      }
    }
    boolean interrupted = false;
    for (Thread thread : threads) {
      while (thread.isAlive()) {
        try {
          thread.join();
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    }
    if (interrupted) Thread.currentThread().interrupt();
    CompletableFuture.allOf(ends.toArray(new CompletableFuture<?>[0])).join();
  }

  /** Stops the loops and waits for them. */
  @Override
  public void close() {
    stop();
    join();
  }
}
