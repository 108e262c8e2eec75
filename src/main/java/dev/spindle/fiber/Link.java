package dev.spindle.fiber;

import dev.spindle.buffer.Input;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import java.io.IOException;
import java.net.SocketException;
import org.jspecify.annotations.Nullable;

/** The handler under a {@link BlockingConnection}: it turns callbacks into retries. */
final class Link implements Handler {
  final Connection connection;
  final Reading reading;
  volatile boolean shuttingDown;

  /** Tells other threads that a write would fail. */
  volatile boolean outputOver;

  /** Whether a failure is the loop's to report, because no caller is sure to hear of it. */
  boolean reportsFailure;

  /** Made by the first write that may have to wait, which most connections never make. */
  private volatile @Nullable Writing writing;

  private @Nullable Waiters watchers;
  private @Nullable ConnectionException failure;
  private boolean opened;
  private boolean closedHere;
  private boolean closed;

  /** Says that a connection was used after this side had closed it, which is no failure of it. */
  private static final class Closed extends SocketException {
    private static final long serialVersionUID = 1;
    private final transient Link link;

    Closed(Link link) {
      super("the " + link.connection + " was closed on this side");
      this.link = link;
    }
  }

  Link(Connection connection) {
    this.connection = connection;
    reading = new Reading(this);
    connection.handle(this);
  }

  synchronized Writing writing() {
    Writing made = writing;
    if (made == null) writing = made = new Writing(this);
    return made;
  }

  /**
   * Returns whether the caller is a fiber whose write can go straight to the connection, passing no
   * other. Whatever is in doubt is left to {@link #writing}, which waits or says what is wrong.
   */
  boolean takesAtOnce(int length) {
    Fiber<?> fiber = Fiber.on(connection.loop());
    return fiber != null && length <= Writing.PIECE_BYTES && fiber.mayGoOn() && isFree();
  }

  /** Returns whether there is room for a write that passes no other. Call this on the loop. */
  boolean isFree() {
    Writing slow = writing;
    return !closedHere && (slow == null || slow.isFree()) && connection.isWritable();
  }

  private void retryWriting() {
    Writing slow = writing;
    if (slow != null) slow.retry();
  }

  /** Throws if the connection has failed, or this side has closed it. */
  void check() throws IOException {
    if (failure != null) throw failure;
    if (closedHere) throw new Closed(this);
  }

  /** Throws as {@link #check} does, and also if the connection has closed in any other way. */
  void checkNotClosed() throws IOException {
    check();
    if (closed) throw new Closed(this);
  }

  /** Returns whether an exception only says that this connection was closed on purpose. */
  boolean isOwnClose(Throwable thrown) {
    return thrown instanceof Closed e && e.link == this;
  }

  boolean hasOpened() throws IOException {
    checkNotClosed();
    return opened;
  }

  boolean hasClosed() throws IOException {
    if (failure != null) throw failure;
    return closed;
  }

  /** Returns the line of those who wait for the connection to open or to close. */
  Waiters watchers() {
    if (watchers == null) watchers = new Waiters();
    return watchers;
  }

  /** Wakes the waiters now: a close can linger for seconds before {@link #onClose}. */
  void markClosedHere() {
    Writing slow = writing;
    if (slow != null) slow.catchUp();
    reportsFailure |= !closed && connection.isOpen();
    closedHere = true;
    retryAll();
  }

  private void retryAll() {
    reading.retry();
    retryWriting();
    if (watchers != null) watchers.retryAll();
  }

  @Override
  public void onOpen(Connection connection) {
    opened = true;
    if (watchers != null) watchers.retryAll();
  }

  @Override
  public void onData(Connection connection, Input in) {
    reading.offer(in);
  }

  @Override
  public void onEnd(Connection connection, Input rest) {
    reading.end(rest);
  }

  @Override
  public void onDrain(Connection connection) {
    retryWriting();
  }

  @Override
  public void onBroken(Connection connection, ConnectionException failure) {
    outputOver = true;
    retryWriting();
  }

  @Override
  public void onShutdown(Connection connection) {
    shuttingDown = true;
  }

  @Override
  public void onClose(Connection connection, @Nullable ConnectionException failure) {
    this.failure = failure;
    closed = true;
    outputOver = true;
    retryAll();
    if (failure != null && reportsFailure) connection.report(failure);
  }
}
