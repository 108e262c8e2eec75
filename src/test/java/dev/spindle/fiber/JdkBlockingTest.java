package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.codec.Decoder;
import dev.spindle.support.Await;
import dev.spindle.support.Rig;
import dev.spindle.sys.Address;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;

/** Code that knows nothing of Spindle parks its fiber, and not the loop. */
class JdkBlockingTest extends OnFibers {
  private static Path kernelThread() throws Exception {
    return Files.readSymbolicLink(Path.of("/proc/thread-self"));
  }

  private <T> T blocksUntil(Callable<T> blocking, Fibers.Task release) throws Exception {
    Path home = rig.call(JdkBlockingTest::kernelThread);
    CountDownLatch begun = new CountDownLatch(1);
    Fiber<T> fiber =
        spawn(() -> {
          begun.countDown();
          T value = blocking.call();
          assertThat(kernelThread()).isEqualTo(home);
          assertThat(loop.isCurrent()).isTrue();
          return value;
        });
    begun.await();
    ping(echoServer());
    assertThat(fiber.isDone()).isFalse();
    release.run();
    return result(fiber);
  }

  @Test
  void aSocketThatCallsTheSameLoop() throws Exception {
    CountDownLatch answer = new CountDownLatch(1);
    Address server =
        serve(peer -> {
          answer.await();
          peer.write("x");
        });
    Callable<Integer> call =
        () -> {
          try (Socket socket = Rig.connect(server)) {
            return socket.getInputStream().read();
          }
        };
    assertThat(blocksUntil(call, answer::countDown)).isEqualTo('x');
  }

  @Test
  void anHttpClientThatCallsTheSameLoop() throws Exception {
    CountDownLatch answer = new CountDownLatch(1);
    Address server =
        serve(peer -> {
          peer.read(Decoder.delimited(new byte[] {13, 10, 13, 10}, 4096));
          answer.await();
          peer.write("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi");
        });
    HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + server)).build();
    Callable<String> get =
        () -> HttpClient.newHttpClient().send(request, BodyHandlers.ofString()).body();
    assertThat(blocksUntil(get, answer::countDown)).isEqualTo("hi");
  }

  @Test
  void threadSleep() throws Exception {
    CountDownLatch enough = new CountDownLatch(1);
    Callable<Boolean> naps =
        () -> {
          while (enough.getCount() > 0) Thread.sleep(1);
          return true;
        };
    assertThat(blocksUntil(naps, enough::countDown)).isTrue();
  }

  @Test
  void aLock() throws Exception {
    ReentrantLock lock = new ReentrantLock();
    lock.lock();
    Callable<Boolean> take =
        () -> {
          lock.lock();
          return lock.isHeldByCurrentThread();
        };
    assertThat(blocksUntil(take, lock::unlock)).isTrue();
  }

  @Test
  void aQueue() throws Exception {
    BlockingQueue<String> queue = new SynchronousQueue<>();
    assertThat(blocksUntil(queue::take, () -> queue.put("item"))).isEqualTo("item");
  }

  @Test
  void aMonitor() throws Exception {
    CountDownLatch release = new CountDownLatch(1);
    Object monitor = new Object();
    Fiber<Void> holder =
        parked(() -> {
          synchronized (monitor) {
            release.await();
          }
        });
    Callable<Boolean> enter =
        () -> {
          synchronized (monitor) {
            return Thread.holdsLock(monitor);
          }
        };
    assertThat(blocksUntil(enter, release::countDown)).isTrue();
    Await.until("the holder ends", holder::isDone);
  }
}
