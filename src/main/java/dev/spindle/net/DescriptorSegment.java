package dev.spindle.net;

import dev.spindle.buffer.pool.Pool;
import dev.spindle.buffer.pool.Segment;
import dev.spindle.sys.Descriptors;

/** A descriptor in a connection's output, with the one byte that carries it. It owns its copy. */
final class DescriptorSegment extends Segment {
  final int fd;
  final byte carrier;

  DescriptorSegment(int fd, byte carrier) {
    this.fd = fd;
    this.carrier = carrier;
  }

  @Override
  public void release(Pool pool) {
    Descriptors.close(fd);
  }
}
