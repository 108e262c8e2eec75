package dev.spindle.tls;

import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.Provider;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.security.spec.MGF1ParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.PSSParameterSpec;
import java.util.List;

/** A private key and its certificates, its own first, as they were read from files. */
record Credential(PrivateKey key, List<X509Certificate> chain) {
  /** Returns whether the first certificate is this key's, by signing with one and verifying. */
  boolean isMatched() {
    String kind = key.getAlgorithm();
    try {
      Signature signer = signature(kind);
      signer.initSign(key);
      Signature verifier = signature(kind);
      verifier.initVerify(chain.getFirst().getPublicKey());
      signer.update((byte) 0);
      verifier.update((byte) 0);
      return verifier.verify(signer.sign());
    } catch (GeneralSecurityException e) {
      return false; // The two differ in kind, size or curve.
    }
  }

  private static Signature signature(String kind) throws GeneralSecurityException {
    Signature signature =
        Signature.getInstance(
            switch (kind) {
              case "EC" -> "SHA256withECDSA";
              case "RSA", "DSA" -> "SHA256with" + kind;
              default -> kind;
            });
    if (kind.equals("RSASSA-PSS")) {
      signature.setParameter(
          new PSSParameterSpec("SHA-256", "MGF1", MGF1ParameterSpec.SHA256, 32, 1));
    }
    return signature;
  }

  boolean isIssuedByAny(List<Principal> issuers) {
    return chain.stream().anyMatch(each -> issuers.contains(each.getIssuerX500Principal()));
  }

  /** Returns this with a provider's own form of the key, which each handshake would else make. */
  Credential nativeTo(Provider provider) throws GeneralSecurityException {
    if (provider.getService("KeyFactory", key.getAlgorithm()) == null) return this;
    KeyFactory factory = KeyFactory.getInstance(key.getAlgorithm(), provider);
    return new Credential(
        factory.generatePrivate(new PKCS8EncodedKeySpec(key.getEncoded())), chain);
  }

  /** Names the subject, and never the key. */
  @Override
  public String toString() {
    return chain.getFirst().getSubjectX500Principal().toString();
  }
}
