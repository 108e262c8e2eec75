package dev.spindle.fiber;

import dev.spindle.loop.pulse.Lines;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Describes a loop's fibers for a dump. Those with the same stack share an entry and the rarest
 * come first, so a crowd of idle ones does not hide the one that is stuck. Any thread.
 */
final class Roll {
  private static final int EXAMINED = 20_000;
  private static final int STACKS = 25;
  private static final int NAMES = 3;

  private Roll() {}

  static void dump(@Nullable Fiber<?> newest, int live, Lines out) {
    Map<List<StackTraceElement>, List<Fiber<?>>> byStack = new LinkedHashMap<>();
    int seen = 0;
    for (Fiber<?> fiber = newest; fiber != null && seen < EXAMINED; fiber = fiber.older, seen++) {
      List<StackTraceElement> stack = List.of(fiber.thread.getStackTrace());
      byStack.computeIfAbsent(stack, _ -> new ArrayList<>()).add(fiber);
    }
    out.add(1, "fibers: " + live);
    var groups = new ArrayList<>(byStack.entrySet());
    groups.sort(Comparator.comparingInt(group -> group.getValue().size()));
    int shown = 0;
    for (var group : groups.subList(0, Math.min(groups.size(), STACKS))) {
      List<Fiber<?>> fibers = group.getValue();
      shown += fibers.size();
      for (Fiber<?> fiber : fibers.subList(0, Math.min(fibers.size(), NAMES))) {
        out.add(2, fiber.describe() + ": " + fiber.thread.getState());
      }
      if (fibers.size() > NAMES) out.add(2, "and " + (fibers.size() - NAMES) + " with this stack");
      out.stack(3, group.getKey().toArray(new StackTraceElement[0]));
    }
    out.more(2, live - shown);
  }
}
