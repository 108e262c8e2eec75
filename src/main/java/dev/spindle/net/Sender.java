package dev.spindle.net;

import dev.spindle.buffer.pool.Block;
import dev.spindle.buffer.pool.Output;
import dev.spindle.buffer.pool.Segment;
import dev.spindle.sys.Memory;
import dev.spindle.sys.Message;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns a queue of output into system calls on a socket. One for each loop, on its thread. */
final class Sender {
  /** A larger buffer is not remembered, since that would keep it from being freed. */
  private static final int MAX_REMEMBERED_BYTES = 1 << 20;

  private @Nullable ByteBuffer lastBuffer;
  private @Nullable Memory lastMemory;
  private @Nullable Message message;
  private @Nullable Memory scratch;

  Message message() {
    if (message == null) message = new Message();
    return message;
  }

  /** Returns a direct buffer as memory, with no allocation while the same one keeps coming. */
  @SuppressWarnings("ReferenceEquality") // Equal contents are not the same memory.
  Memory memoryOf(ByteBuffer direct) {
    if (direct == lastBuffer && lastMemory != null) return lastMemory;
    Memory memory = Memory.of(direct);
    if (memory.size() <= MAX_REMEMBERED_BYTES) {
      lastBuffer = direct;
      lastMemory = memory;
    }
    return memory;
  }

  /** Returns memory to use between two callbacks. The read buffer will not do: it may be lent. */
  Memory scratch() {
    if (scratch == null) scratch = Memory.allocate(Hub.READ_BYTES);
    return scratch;
  }

  /**
   * Sends until the queue is empty, the socket is full or the budget is spent. Returns the count.
   */
  int send(Connection owner, int fd, int budget) throws SysException {
    int total = 0;
    while (total < budget && owner.outbound.queued() > 0) {
      Output queue = owner.outbound.queue();
      Segment head = Objects.requireNonNull(queue.head());
      int sent;
      if (head instanceof Block block) {
        sent = Math.max(0, sendBlocks(fd, block, budget - total));
        queue.consume(sent);
        // After a short write, another try would only get EAGAIN.
        if (queue.head() instanceof Block) return total + sent;
      } else if (head instanceof FileSegment file) {
        sent = file.sendTo(fd, budget - total, owner);
      } else {
        sent = Math.max(0, sendDescriptor(fd, (DescriptorSegment) head));
        if (sent > 0) queue.removeHead();
      }
      if (sent == 0) break;
      total += sent;
    }
    return total;
  }

  private int sendBlocks(int fd, Block first, int budget) throws SysException {
    if (first.next() == null) return Sockets.send(fd, first.memory(), first.start(), first.size());
    Message gathered = message();
    Segment next = first;
    for (int bytes = 0; next instanceof Block block && bytes < budget; bytes += block.size()) {
      if (!gathered.add(block.memory(), block.start(), block.size())) break;
      next = block.next();
    }
    // A head and the file behind it can then share a packet.
    return gathered.send(fd, next instanceof FileSegment);
  }

  private int sendDescriptor(int fd, DescriptorSegment segment) throws SysException {
    scratch().buffer().put(0, segment.carrier);
    message().add(scratch(), 0, 1);
    message().addDescriptor(segment.fd);
    return message().send(fd, false);
  }
}
