package dev.spindle.fiber;

import dev.spindle.loop.Loop;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A bounded queue between the fibers of one loop, which serves its waiters in order. The loop's
 * callbacks may use the calls that do not wait. Between loops or threads, use one of the JDK's
 * blocking queues. The sending side closes it.
 *
 * @param <T> the type of an item
 */
public final class Channel<T> implements AutoCloseable {
  private final Loop loop;
  private final int capacity;
  private final ArrayDeque<T> items = new ArrayDeque<>();
  private final Waiters senders = new Waiters();
  private final Waiters receivers = new Waiters();
  private boolean closed;

  /** Makes a channel that holds up to this many items, at least one. */
  public Channel(Loop loop, int capacity) {
    if (capacity < 1) {
      throw new IllegalArgumentException("a channel needs room for an item, not " + capacity);
    }
    this.loop = loop;
    this.capacity = capacity;
  }

  /**
   * Adds an item, and waits for room if it must. If this throws, the item was not added.
   *
   * @throws IllegalStateException if the channel is closed, or closes meanwhile
   */
  public void send(T item) throws InterruptedException {
    Objects.requireNonNull(item);
    new Waiters.InLine(loop) {
      @Override
      boolean attempt() {
        return trySend(item);
      }

      @Override
      Waiters line() {
        return senders;
      }
    }.awaitOnFiber();
  }

  /**
   * Adds an item if there is room, and returns whether there was.
   *
   * @throws IllegalStateException if the channel is closed
   */
  public boolean trySend(T item) {
    loop.checkThread();
    if (closed) throw new IllegalStateException("the channel is closed");
    if (items.size() == capacity) return false;
    items.add(item);
    receivers.retryFirst();
    return true;
  }

  /** Waits for an item, and returns it, or null once the channel is closed and empty. */
  public @Nullable T receive() throws InterruptedException {
    Receive receive = new Receive();
    receive.awaitOnFiber();
    return receive.item;
  }

  /** Returns the next item, or null if there is none now. */
  public @Nullable T tryReceive() {
    loop.checkThread();
    T item = items.poll();
    if (item != null) senders.retryFirst();
    return item;
  }

  /** Wakes every waiter. The items that it holds can still be received. May be repeated. */
  @Override
  public void close() {
    loop.checkThread();
    closed = true;
    senders.retryAll();
    receivers.retryAll();
  }

  /** Receives for a caller that is doing I/O, and so is owed an IOException if interrupted. */
  @Nullable T receiveIo() throws IOException {
    Fiber.current();
    loop.checkThread();
    Receive receive = new Receive();
    if (!receive.await()) throw Wait.interruptedIo();
    return receive.item;
  }

  @SuppressWarnings("serial") // See Wait.
  private final class Receive extends Waiters.InLine {
    private @Nullable T item;

    Receive() {
      super(Channel.this.loop);
    }

    @Override
    boolean attempt() {
      item = tryReceive();
      return item != null || closed;
    }

    @Override
    Waiters line() {
      return receivers;
    }
  }
}
