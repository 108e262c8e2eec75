package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** recv reports a FIN, and says nothing of a reset that followed it. */
class ResetAfterEndTest extends SteppedSockets {
  @Test
  void aResetThatComesInOneEventWithTheEndStillClosesTheConnection() throws Exception {
    Link link = link(recorder);
    link.peer().close();
    link.connection().write("to nobody");
    link.connection().outbound.flush();
    assertThat(closed(recorder).reason()).isEqualTo(CloseReason.BROKEN);
    assertThat(recorder.events).containsExactly("open", "end", "close");
  }
}
