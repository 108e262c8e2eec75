package dev.spindle.bench.peers;

import java.security.Security;
import org.conscrypt.Conscrypt;

/** Spindle's command line, with Conscrypt as the first security provider. */
final class SpindleOnConscrypt {
  private SpindleOnConscrypt() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    Security.insertProviderAt(Conscrypt.newProvider(), 1);
    // The tools are not on the class path that the benchmarks are compiled against.
    Class.forName("dev.spindle.tools.Main")
        .getMethod("main", String[].class)
        .invoke(null, (Object) args);
  }
}
