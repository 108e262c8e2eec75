package dev.spindle.tools.models;

import dev.spindle.sys.Address;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * {@link Select} with an array in place of the bitmaps, so a descriptor may have any number.
 *
 * <p>The kernel still remembers nothing between calls. Every turn copies the whole array in and
 * visits each socket, so a message costs more with every silent connection.
 */
public final class Poll {
  private Poll() {}

  public static void serve(Address address) throws IOException {
    PollSet set = new PollSet();
    Door door = Door.nonBlocking(address);
    List<Client> clients = new ArrayList<>();
    while (true) {
      set.clear();
      for (Client client : clients) {
        set.add(client.fd, client.isWriting() ? PollSet.OUT : PollSet.IN);
      }
      int doorIndex = set.add(door.fd, PollSet.IN);

      set.poll(PollSet.FOREVER);

      // Backwards, so that a removal moves only clients that have had their turn.
      for (int i = clients.size() - 1; i >= 0; i--) {
        if (set.isReady(i) && clients.get(i).step() == Client.Step.CLOSED) clients.remove(i);
      }
      if (!set.isReady(doorIndex)) continue;
      for (int fd; (fd = door.accept()) != Door.NOBODY; ) clients.add(new Client(fd));
    }
  }
}
