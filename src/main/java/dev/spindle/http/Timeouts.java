package dev.spindle.http;

import dev.spindle.loop.Timer;
import java.time.Duration;

/**
 * One connection's timeouts. A request only bumps a counter; a slow timer looks at what the
 * connection is waiting for, and at whether that counter has moved. The loop only.
 */
final class Timeouts implements Runnable {
  /** A wait is noticed up to one look late, and so is its end. */
  private static final int LOOKS = 8;

  private static final long MAX_PERIOD_NANOS = 4_000_000_000L;

  enum Wait {
    REQUEST,
    HEAD,
    BODY,
    REPLY,
    NOTHING
  }

  private final Session session;
  private final Timer timer;
  private Wait last = Wait.REQUEST;
  private int progress;
  private long since;

  Timeouts(Session session) {
    this.session = session;
    long shortest = LOOKS * MAX_PERIOD_NANOS;
    for (Wait wait : Wait.values()) shortest = Math.min(shortest, allowedNanos(wait));
    since = session.loop.now();
    timer = session.loop.every(Duration.ofNanos(shortest / LOOKS + 1), this);
  }

  private long allowedNanos(Wait wait) {
    return switch (wait) {
      case REQUEST -> session.limits.idleNanos;
      case HEAD -> session.limits.headNanos;
      case BODY -> session.limits.bodyNanos;
      case REPLY -> session.limits.replyNanos;
      case NOTHING -> Long.MAX_VALUE;
    };
  }

  @Override
  public void run() {
    Wait wait = session.waitingFor();
    long now = session.loop.now();
    if (wait != last || progress != session.progress) {
      last = wait;
      progress = session.progress;
      since = now;
    } else if (now - since >= allowedNanos(wait)) {
      switch (wait) {
        case HEAD -> session.refuse(new HttpException(408, "the head came too slowly"));
        case BODY -> session.refuse(new HttpException(408, "the body came too slowly"));
        case REPLY -> {
          session.loop.report(
              "the handler gave no reply in time on the " + session.connection, null);
          session.refuse(new HttpException(503, "no reply was ready in time"));
        }
        default -> session.close();
      }
    }
  }

  void cancel() {
    timer.cancel();
  }
}
