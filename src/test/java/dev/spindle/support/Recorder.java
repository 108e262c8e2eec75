package dev.spindle.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spindle.buffer.Input;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** A handler that keeps what it is given. It leaves the connection open at the end of input. */
public class Recorder implements Handler {
  public final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  /** Every callback but onData, in order. */
  public final List<String> events = new CopyOnWriteArrayList<>();

  /** Completes with the failure, or with null after a clean close. */
  public final CompletableFuture<ConnectionException> closed = new CompletableFuture<>();

  @Override
  public void onData(Connection connection, Input in) throws Exception {
    bytes.write(in.readBytes());
  }

  @Override
  public void onOpen(Connection connection) throws Exception {
    events.add("open");
  }

  @Override
  public void onEnd(Connection connection, Input rest) throws Exception {
    events.add("end");
  }

  @Override
  public void onDrain(Connection connection) throws Exception {
    events.add("drain");
  }

  @Override
  public void onShutdown(Connection connection) throws Exception {
    events.add("shutdown");
  }

  @Override
  public void onClose(Connection connection, ConnectionException failure) {
    events.add("close");
    closed.complete(failure);
  }

  public String text() {
    return bytes.toString(UTF_8);
  }

  public boolean hasEnded() {
    return events.contains("end");
  }
}
