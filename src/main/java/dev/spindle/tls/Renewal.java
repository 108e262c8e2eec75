package dev.spindle.tls;

import dev.spindle.loop.Loop;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A timer's task that reloads a context off the loop, and reports a lasting failure once. */
final class Renewal implements Runnable {
  private final TlsContext context;
  private final Loop loop;
  private boolean running;
  private @Nullable String lastProblem;
  private boolean reported;

  Renewal(TlsContext context, Loop loop) {
    this.context = context;
    this.loop = loop;
  }

  @Override
  public void run() {
    if (running) return;
    running = true;
    loop.offload(context::reload, (changed, failure) -> finished(failure));
  }

  /** A certificate and its key are not replaced at one instant, so one failure means nothing. */
  private void finished(@Nullable Throwable failure) {
    running = false;
    String problem = failure == null ? null : Objects.toString(failure.getMessage(), "" + failure);
    boolean lasting = problem != null && problem.equals(lastProblem);
    if (lasting && !reported) loop.report("keeping the old TLS certificates: " + problem, null);
    reported = lasting;
    lastProblem = problem;
  }
}
