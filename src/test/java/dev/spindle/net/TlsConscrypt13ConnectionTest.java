package dev.spindle.net;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("conscrypt")
class TlsConscrypt13ConnectionTest extends TlsContract {
  TlsConscrypt13ConnectionTest() {
    super("Conscrypt", "TLSv1.3");
  }

  @Test
  @Override
  void endLeavesInputOpen() throws Exception {
    writingAfterThePeersEndFailsOnBothSides();
  }
}
