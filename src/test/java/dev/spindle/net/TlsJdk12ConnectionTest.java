package dev.spindle.net;

import org.junit.jupiter.api.Test;

class TlsJdk12ConnectionTest extends TlsContract {
  TlsJdk12ConnectionTest() {
    super("SunJSSE", "TLSv1.2");
  }

  @Test
  @Override
  void endLeavesInputOpen() throws Exception {
    writingAfterThePeersEndFailsOnBothSides();
  }
}
