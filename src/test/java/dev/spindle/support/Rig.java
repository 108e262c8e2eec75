package dev.spindle.support;

import dev.spindle.loop.Loop;
import dev.spindle.loop.LoopGroup;
import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.Listener;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.sys.Address;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** A loop running on its own thread, so that a test can play the client with blocking sockets. */
public final class Rig implements AutoCloseable {
  /** Everything reported to the loop, as "problem: cause". */
  public final List<String> reports = new CopyOnWriteArrayList<>();

  private final LoopGroup group;

  public Rig() {
    try {
      group =
          LoopGroup.start(
              1,
              loop ->
                  loop.onError((problem, cause) ->
                      reports.add(problem + (cause == null ? "" : ": " + cause))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Loop loop() {
    return group.loops().get(0);
  }

  /** Runs something on the loop and returns its result. */
  public <T> T call(Callable<T> action) throws Exception {
    FutureTask<T> task = new FutureTask<>(action);
    loop().execute(task);
    return Await.result(task);
  }

  public void run(Runnable action) throws Exception {
    call(Executors.callable(action));
  }

  public Listener listen(Callback<Connection> onAccept) throws Exception {
    return listen(Options.DEFAULT, onAccept);
  }

  public Listener listen(Options options, Callback<Connection> onAccept) throws Exception {
    return call(() -> Net.listen(loop(), Address.loopback(0), options, onAccept));
  }

  /** Connects a JDK socket whose reads fail rather than hang. */
  public static Socket connect(Address address) throws IOException {
    Socket socket = new Socket();
    socket.setSoTimeout((int) Await.PATIENCE.toMillis());
    socket.setTcpNoDelay(true);
    socket.connect(address.toInet());
    return socket;
  }

  /** Runs blocking client code on a thread of its own. */
  public static <T> Future<T> inBackground(Callable<T> action) {
    FutureTask<T> task = new FutureTask<>(action);
    Thread thread = new Thread(task, "test-client");
    thread.setDaemon(true);
    thread.start();
    return task;
  }

  /** Returns bytes that are the same in every run. */
  public static byte[] randomBytes(int count) {
    byte[] bytes = new byte[count];
    new Random(count).nextBytes(bytes);
    return bytes;
  }

  @Override
  public void close() {
    group.close();
  }
}
