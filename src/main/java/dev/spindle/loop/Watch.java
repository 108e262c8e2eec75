package dev.spindle.loop;

import dev.spindle.sys.SysException;

/**
 * A descriptor that a loop watches. It belongs to the loop's thread. Its owner closes it, and only
 * then the descriptor.
 */
public final class Watch implements AutoCloseable {
  /** Receives the events of a watch, on the loop's thread. */
  @FunctionalInterface
  public interface Callback {
    /**
     * Handles raw {@link dev.spindle.sys.Epoll} bits. If this throws, the watch is closed, since
     * the same event would otherwise come back for ever.
     */
    void ready(int events) throws Exception;
  }

  private final Poller poller;
  final int fd;
  final int generation;
  final Callback callback;
  private int events;

  Watch(Poller poller, int fd, int generation, int events, Callback callback) {
    this.poller = poller;
    this.fd = fd;
    this.generation = generation;
    this.events = events;
    this.callback = callback;
  }

  /** Returns the events that were last asked for. */
  public int events() {
    return events;
  }

  /** Asks for other events, or arms a one-shot watch again. */
  public void modify(int events) throws SysException {
    poller.modify(this, events);
    this.events = events;
  }

  /** Stops watching; no callback follows, even for events already polled. May be repeated. */
  @Override
  public void close() {
    poller.remove(this);
  }

  /** The generation tells this watch from a later one that was given the same descriptor number. */
  long token() {
    return (long) generation << 32 | fd;
  }
}
