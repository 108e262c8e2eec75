package dev.spindle.process;

import dev.spindle.net.BoundSocket;
import dev.spindle.net.Options;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** The sockets that systemd opened for this process, as in sd_listen_fds(3). Any thread. */
public final class Systemd {
  private static final int FIRST_DESCRIPTOR = 3;
  private static final AtomicBoolean TAKEN = new AtomicBoolean();

  private Systemd() {}

  /**
   * Returns the inherited sockets, in the order of the socket unit, for the caller to close. The
   * list is empty if none were meant for this process, or if an earlier call took them.
   */
  public static List<BoundSocket> takeSockets(Options options) throws IOException {
    String count = System.getenv("LISTEN_FDS");
    String pid = System.getenv("LISTEN_PID");
    // Children inherit the variables, but not the descriptors.
    if (count == null || pid == null || !pid.equals("" + ProcessHandle.current().pid())) {
      return List.of();
    }
    if (!count.matches("[0-9]{1,9}")) {
      throw new IOException("LISTEN_FDS must be a count of sockets, not '" + count + "'");
    }
    if (TAKEN.getAndSet(true)) return List.of();
    List<BoundSocket> sockets = new ArrayList<>();
    try {
      for (int i = 0; i < Integer.parseInt(count); i++) {
        sockets.add(BoundSocket.adopt(FIRST_DESCRIPTOR + i, options));
      }
    } catch (IOException e) {
      sockets.forEach(BoundSocket::close);
      throw new IOException(
          "LISTEN_FDS must pass listening or datagram sockets (Accept=no): " + e.getMessage(), e);
    }
    return List.copyOf(sockets);
  }
}
