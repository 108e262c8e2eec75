package dev.spindle.fiber;

import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

@EnabledForJreRange(min = JRE.JAVA_21)
class FiberConnectionTest extends BlockingContract {
  @Override
  Call start(Fibers.Task body) throws Exception {
    Fiber<Void> fiber = spawn(body);
    return new Call(fiber.thread, fiber.result().toCompletableFuture());
  }
}
