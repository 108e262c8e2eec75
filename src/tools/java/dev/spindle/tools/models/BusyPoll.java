package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * One thread that never sleeps. With O_NONBLOCK a call that would wait fails with EAGAIN instead,
 * so the thread can try every socket in turn, for ever.
 *
 * <p>It needs no thread for a client, but it burns a core with no traffic at all, and each round
 * makes a system call for every connection, silent or not.
 */
public final class BusyPoll {
  private BusyPoll() {}

  public static void serve(Address address) throws IOException {
    Door door = Door.nonBlocking(address);
    List<Client> clients = new ArrayList<>();
    while (true) {
      for (int fd; (fd = door.accept()) != Door.NOBODY; ) clients.add(new Client(fd));
      for (int i = clients.size() - 1; i >= 0; i--) {
        if (clients.get(i).step() == Client.Step.CLOSED) clients.remove(i);
      }
    }
  }
}
