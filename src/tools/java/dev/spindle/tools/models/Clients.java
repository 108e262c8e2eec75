package dev.spindle.tools.models;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The open clients of a model, found by descriptor. One thread uses it. */
final class Clients<C> {
  // The kernel hands out the lowest free number, so this stays dense.
  private final List<@Nullable C> byDescriptor = new ArrayList<>();

  void put(int fd, C client) {
    while (byDescriptor.size() <= fd) byDescriptor.add(null);
    byDescriptor.set(fd, client);
  }

  @Nullable C get(int fd) {
    return fd < byDescriptor.size() ? byDescriptor.get(fd) : null;
  }

  void remove(int fd) {
    byDescriptor.set(fd, null);
  }

  /** Returns a number above every client's descriptor. */
  int end() {
    return byDescriptor.size();
  }
}
