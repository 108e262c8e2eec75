package dev.spindle.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * The blocks of a PEM file (RFC 7468). Text between them, and other kinds of block, are ignored.
 */
final class Pem {
  private static final Pattern BEGIN = Pattern.compile("-----BEGIN ([A-Z0-9 ]{1,40})-----");
  private static final int SEQUENCE = 0x30;
  private static final int OCTET_STRING = 0x04;
  private static final byte[] VERSION_ZERO = {0x02, 1, 0};

  private record Block(String label, String body) {}

  private final Path file;
  private final List<Block> blocks = new ArrayList<>();

  Pem(Path file, byte[] content) throws IOException {
    this.file = file;
    String text = new String(content, ISO_8859_1);
    Matcher begin = BEGIN.matcher(text);
    for (int end = 0; begin.find(end); ) {
      String label = begin.group(1);
      end = text.indexOf("-----END " + label + "-----", begin.end());
      if (end < 0) throw new IOException(file + " is cut short: its " + label + " has no END line");
      blocks.add(new Block(label, text.substring(begin.end(), end)));
    }
  }

  /** Returns the certificates, of which there must be some. */
  List<X509Certificate> certificates() throws IOException {
    List<X509Certificate> found = new ArrayList<>();
    for (Block block : blocks) {
      if (!block.label.endsWith("CERTIFICATE")) continue;
      try {
        var bytes = new ByteArrayInputStream(decode(block));
        found.add(
            (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(bytes));
      } catch (CertificateException e) {
        throw new IOException(
            "certificate " + (found.size() + 1) + " in " + file + " is damaged: " + e.getMessage(),
            e);
      }
    }
    if (found.isEmpty()) throw lacks("CERTIFICATE");
    return found;
  }

  /** Joins this file's key to the certificates of another, with the key's own put first. */
  Credential keyFor(Pem certificates, char @Nullable [] password) throws IOException {
    List<X509Certificate> chain = certificates.certificates();
    Block block =
        blocks.stream()
            .filter(each -> each.label.endsWith("PRIVATE KEY"))
            .findFirst()
            .orElseThrow(() -> lacks("PRIVATE KEY"));
    if (block.body.contains("ENCRYPTED") || block.label.startsWith("OPENSSH")) {
      throw unsupported("is in OpenSSH's form, or encrypted in OpenSSL's old one", null);
    }
    byte[] bytes = decode(block);
    if (block.label.startsWith("ENCRYPTED")) bytes = decrypt(bytes, password);
    boolean pkcs8 = block.label.equals("PRIVATE KEY") || block.label.startsWith("ENCRYPTED");
    GeneralSecurityException problem = null;
    for (int i = 0; i < chain.size(); i++) {
      List<X509Certificate> ordered = new ArrayList<>(chain);
      Collections.rotate(ordered.subList(0, i + 1), 1);
      PublicKey own = ordered.getFirst().getPublicKey();
      try {
        var spec = new PKCS8EncodedKeySpec(pkcs8 ? bytes : toPkcs8(bytes, own));
        PrivateKey key = KeyFactory.getInstance(own.getAlgorithm()).generatePrivate(spec);
        Credential credential = new Credential(key, List.copyOf(ordered));
        if (credential.isMatched()) return credential;
      } catch (GeneralSecurityException e) {
        if (i == 0) problem = e;
      }
    }
    throw new IOException(
        "the key in "
            + file
            + " does not match the certificate in "
            + certificates.file
            + (problem == null ? "" : ", or cannot be read as its kind: " + problem.getMessage()),
        problem);
  }

  private byte[] decrypt(byte[] bytes, char @Nullable [] password) throws IOException {
    if (password == null) {
      throw new IOException("the key in " + file + " is encrypted, and no password was given");
    }
    EncryptedPrivateKeyInfo info;
    Cipher cipher;
    try {
      info = new EncryptedPrivateKeyInfo(bytes);
      AlgorithmParameters parameters = info.getAlgParameters();
      String scheme = info.getAlgName();
      cipher = Cipher.getInstance(scheme);
      var secret = SecretKeyFactory.getInstance(scheme).generateSecret(new PBEKeySpec(password));
      cipher.init(Cipher.DECRYPT_MODE, secret, parameters);
    } catch (GeneralSecurityException | IOException e) {
      throw unsupported("is encrypted in a way that Java cannot read", e);
    }
    try {
      return info.getKeySpec(cipher).getEncoded();
    } catch (GeneralSecurityException e) {
      throw new IOException("the password for the key in " + file + " is wrong", e);
    }
  }

  /** PKCS#8 is a PKCS#1 or SEC1 key after the algorithm's identifier, which the public key has. */
  private static byte[] toPkcs8(byte[] key, PublicKey own) {
    byte[] info = own.getEncoded();
    int start = contentOf(info, 0);
    int content = contentOf(info, start);
    int length = content == start + 2 ? info[start + 1] : 0;
    for (int i = start + 2; i < content; i++) length = length << 8 | (info[i] & 0xff);
    ByteArrayOutputStream fields = new ByteArrayOutputStream();
    fields.writeBytes(VERSION_ZERO);
    fields.write(info, start, content + length - start);
    fields.writeBytes(der(OCTET_STRING, key));
    return der(SEQUENCE, fields.toByteArray());
  }

  private static int contentOf(byte[] der, int element) {
    int first = der[element + 1];
    return element + 2 + (first < 0 ? first & 0x7f : 0);
  }

  private static byte[] der(int tag, byte[] content) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(tag);
    int lengthBytes = (Integer.SIZE - Integer.numberOfLeadingZeros(content.length) + 7) / 8;
    if (content.length > 0x7f) out.write(0x80 | lengthBytes);
    for (int i = Math.max(lengthBytes, 1) - 1; i >= 0; i--) out.write(content.length >> (8 * i));
    out.writeBytes(content);
    return out.toByteArray();
  }

  private byte[] decode(Block block) throws IOException {
    try {
      return Base64.getMimeDecoder().decode(block.body);
    } catch (IllegalArgumentException e) {
      throw new IOException("the " + block.label + " in " + file + " is damaged Base64", e);
    }
  }

  private IOException lacks(String label) {
    List<String> labels = blocks.stream().map(Block::label).distinct().toList();
    String has = labels.isEmpty() ? "it is not PEM" : "it has " + String.join(", ", labels);
    return new IOException(file + " has no " + label + " block: " + has);
  }

  private IOException unsupported(String why, @Nullable Exception cause) {
    return new IOException(
        "the key in " + file + " " + why + "; `openssl pkcs8 -topk8 -v2 aes256` converts keys",
        cause);
  }
}
