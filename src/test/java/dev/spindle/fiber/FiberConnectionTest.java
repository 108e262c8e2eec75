package dev.spindle.fiber;

class FiberConnectionTest extends BlockingContract {
  @Override
  Call start(Fibers.Task body) throws Exception {
    Fiber<Void> fiber = spawn(body);
    return new Call(fiber.thread, fiber.result().toCompletableFuture());
  }
}
