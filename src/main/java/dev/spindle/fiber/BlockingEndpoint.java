package dev.spindle.fiber;

import dev.spindle.net.Datagram;
import dev.spindle.net.DatagramEndpoint;
import dev.spindle.net.DatagramHandler;
import dev.spindle.net.Peer;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.net.SocketException;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A {@link DatagramEndpoint} whose calls wait, on a fiber or on any thread but the loop's own.
 * Whoever makes it closes it, or else the loop does. It holds up to 32 datagrams that nobody has
 * received; more wait in the kernel. An interrupted call throws {@link
 * java.io.InterruptedIOException}, and has neither taken nor sent anything.
 */
public final class BlockingEndpoint implements AutoCloseable {
  private static final int MAX_HELD = 32;

  /**
   * One whole datagram.
   *
   * @param peer its sender, to answer with {@link #send}
   * @param bytes its content, which is the receiver's to keep
   */
  @SuppressWarnings("ArrayRecordComponent") // A copy for each look would be waste.
  public record Packet(Peer peer, byte[] bytes) {}

  private final DatagramEndpoint endpoint;
  private final ArrayDeque<Packet> held = new ArrayDeque<>();
  private final Waiters receivers = new Waiters();
  private final Waiters senders = new Waiters();
  private @Nullable SysException refusal;

  private BlockingEndpoint(DatagramEndpoint endpoint) {
    this.endpoint = endpoint;
    endpoint.handle(new Events());
  }

  /** Becomes an endpoint's handler. Call this on its loop. */
  public static BlockingEndpoint of(DatagramEndpoint endpoint) {
    return new BlockingEndpoint(endpoint);
  }

  /**
   * Waits for a datagram.
   *
   * @throws SysException once, if the endpoint is connected and a datagram to its peer was refused.
   *     It stays open. An endpoint with many peers reports such failures to its loop instead.
   * @throws SocketException if the endpoint is closed, or closes meanwhile
   */
  public Packet receive() throws IOException {
    var receive =
        new Waiters.InLine(endpoint.loop()) {
          @Nullable Packet packet;

          @Override
          boolean attempt() throws IOException {
            packet = take();
            return packet != null;
          }

          @Override
          Waiters line() {
            return receivers;
          }
        };
    if (!receive.await()) throw Wait.interruptedIo();
    return Objects.requireNonNull(receive.packet);
  }

  private @Nullable Packet take() throws IOException {
    checkOpen();
    if (!held.isEmpty()) {
      endpoint.resume();
      return held.remove();
    }
    SysException refused = refusal;
    refusal = null;
    if (refused != null) throw refused;
    return null;
  }

  /**
   * Queues a datagram for one of this endpoint's peers, and waits first while that is not
   * {@linkplain Peer#isWritable writable}.
   */
  public void send(Peer to, byte[] bytes) throws IOException {
    Wait send =
        new Waiters.InLine(endpoint.loop()) {
          @Override
          boolean attempt() throws IOException {
            checkOpen();
            if (!to.isWritable()) return false;
            if (to.send(bytes)) return true;
            throw new SocketException(
                "the " + endpoint + " dropped a datagram of " + bytes.length + " bytes for " + to);
          }

          @Override
          Waiters line() {
            return senders;
          }
        };
    if (!send.await()) throw Wait.interruptedIo();
  }

  private void checkOpen() throws SocketException {
    if (!endpoint.isOpen()) throw new SocketException("the " + endpoint + " is closed");
  }

  /** Returns the endpoint, for its peers and its address. Leave its handler alone. */
  public DatagramEndpoint endpoint() {
    return endpoint;
  }

  /**
   * Wakes its waiters and {@linkplain DatagramEndpoint#close closes}. Any thread; does not wait.
   */
  @Override
  public void close() {
    Wait.runOn(
        endpoint.loop(),
        () -> {
          endpoint.close();
          wakeAll();
        });
  }

  private void wakeAll() {
    held.clear();
    receivers.retryAll();
    senders.retryAll();
  }

  private final class Events implements DatagramHandler {
    @Override
    public void onDatagram(Datagram datagram) {
      held.add(new Packet(datagram.peer(), datagram.readBytes()));
      receivers.retryFirst();
      if (held.size() >= MAX_HELD) endpoint.pause();
    }

    @Override
    public void onDrain(DatagramEndpoint drained) {
      senders.retryAll();
    }

    @Override
    public void onError(DatagramEndpoint failed, SysException failure) {
      boolean forReceiver = endpoint.isConnected() && endpoint.isOpen();
      if (forReceiver) {
        refusal = failure;
        receivers.retryFirst();
      }
      // With nobody receiving now, it may be that nobody ever will.
      if (!forReceiver || refusal != null) endpoint.report(failure);
    }

    @Override
    public void onClose(DatagramEndpoint closed) {
      wakeAll();
    }
  }
}
