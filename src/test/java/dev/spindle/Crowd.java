package dev.spindle;

import dev.spindle.buffer.Input;
import dev.spindle.loop.Loop;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import dev.spindle.net.Net;
import dev.spindle.support.Await;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Many clients that all do the same, on a loop that the test's thread steps. */
final class Crowd implements AutoCloseable {
  /** Well under a listener's backlog, so that no connect waits for a retransmission. */
  private static final int AT_ONCE = 250;

  private final Loop loop = Loop.open();
  private final List<Connection> members = new ArrayList<>();
  private final Runnable pace;
  private int settled;

  /** {@code pace} returns once the server has had a turn. */
  Crowd(Runnable pace) throws IOException {
    this.pace = pace;
  }

  /** Connects more members. Each discards what it is sent. */
  Crowd join(Address server, int count, UnaryOperator<Connection> layer) throws Exception {
    for (int i = 1; i <= count; i++) {
      Connection member = layer.apply(Net.connect(loop, server, CrowdServer.SMALL_BUFFERS));
      member.handle(new Member());
      members.add(member);
      if (i % AT_ONCE != 0 && i != count) continue;
      Await.stepUntil(loop, "they connect or are turned away", () -> settled == members.size());
      if (i % (4 * AT_ONCE) == 0) pace.run();
    }
    return this;
  }

  Crowd stopReading() {
    members.forEach(Connection::pause);
    return this;
  }

  /** In each round, every member whose last piece has left sends another. */
  Crowd send(byte[] piece, int rounds) {
    for (int round = 0; round < rounds; round++) {
      int sent = 0;
      for (Connection member : members) {
        if (member.queuedBytes() == 0) member.write(piece);
        if (++sent % 64 == 0) loop.step();
        // A burst that fills the whole limit while one request arrives could cost that one too.
        if (sent % (4 * AT_ONCE) == 0) pace.run();
      }
      loop.step();
      pace.run();
    }
    return this;
  }

  /** Returns how many members the server has not cut off, as far as they have noticed. */
  long remaining() {
    return members.stream().filter(Connection::isOpen).count();
  }

  @Override
  public void close() {
    // A reset leaves no port in TIME_WAIT.
    members.forEach(Connection::abort);
    loop.close();
  }

  private final class Member implements Handler {
    private boolean opened;

    @Override
    public void onOpen(Connection connection) {
      opened = true;
      settled++;
    }

    @Override
    public void onData(Connection connection, Input in) {
      in.skip(in.size());
    }

    @Override
    public void onClose(Connection connection, ConnectionException failure) {
      if (!opened) settled++;
    }
  }
}
