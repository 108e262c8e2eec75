package dev.spindle.net;

class TlsJdk13ConnectionTest extends TlsContract {
  TlsJdk13ConnectionTest() {
    super("SunJSSE", "TLSv1.3");
  }
}
