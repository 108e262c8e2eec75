package dev.spindle.tls;

import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the certificate to show: a server's by the name that was asked for, and a client's by the
 * issuers that are accepted. An alias is an index. Immutable, so any thread may use it.
 */
final class KeyChooser extends X509ExtendedKeyManager {
  private static final int DNS_NAME = 2;

  private final List<Credential> credentials;
  private final Map<String, List<Integer>> byName = new HashMap<>();

  /** The first, and any with the same names and so presumably another kind of key. */
  private final List<Integer> fallback = new ArrayList<>();

  KeyChooser(List<Credential> credentials) throws CertificateParsingException {
    this.credentials = credentials;
    for (int i = 0; i < credentials.size(); i++) {
      List<String> names = namesOf(credentials.get(i));
      for (String name : names) byName.computeIfAbsent(name, _ -> new ArrayList<>()).add(i);
      if (names.equals(namesOf(credentials.get(0)))) fallback.add(i);
    }
  }

  private static List<String> namesOf(Credential credential) throws CertificateParsingException {
    Collection<List<?>> names = credential.chain().get(0).getSubjectAlternativeNames();
    if (names == null) return List.of();
    return names.stream()
        .filter(name -> name.get(0).equals(DNS_NAME))
        .map(name -> name.get(1).toString().toLowerCase(Locale.ROOT))
        .sorted()
        .toList();
  }

  static @Nullable String requestedName(@Nullable SSLSession session) {
    if (!(session instanceof ExtendedSSLSession extended)) return null;
    List<SNIServerName> names = extended.getRequestedServerNames();
    for (SNIServerName name : Objects.requireNonNullElse(names, List.<SNIServerName>of())) {
      if (name instanceof SNIHostName host) return host.getAsciiName().toLowerCase(Locale.ROOT);
    }
    return null;
  }

  @Override
  public @Nullable String chooseEngineServerAlias(
      String keyType, Principal @Nullable [] issuers, SSLEngine engine) {
    String name = credentials.size() == 1 ? null : requestedName(engine.getHandshakeSession());
    // The engine asks for each kind of key in turn, so the right name must win over the first kind.
    for (int index : name == null ? fallback : covering(name)) {
      if (credentials.get(index).key().getAlgorithm().equals(keyType)) return String.valueOf(index);
    }
    return null;
  }

  private List<Integer> covering(String name) {
    List<Integer> found = byName.get(name);
    int dot = name.indexOf('.');
    if (found == null && dot > 0) found = byName.get("*" + name.substring(dot));
    return found == null ? fallback : found;
  }

  @Override
  public @Nullable String chooseEngineClientAlias(
      String[] keyTypes, Principal @Nullable [] issuers, SSLEngine engine) {
    List<Principal> accepted = issuers == null ? List.of() : Arrays.asList(issuers);
    // With no match one is still shown, so that the server can say what is wrong with it.
    boolean anyMatch = credentials.stream().anyMatch(each -> each.isIssuedByAny(accepted));
    for (int index = 0; index < credentials.size(); index++) {
      Credential credential = credentials.get(index);
      if (Arrays.asList(keyTypes).contains(credential.key().getAlgorithm())
          && (!anyMatch || credential.isIssuedByAny(accepted))) {
        return String.valueOf(index);
      }
    }
    return null;
  }

  @Override
  public X509Certificate[] getCertificateChain(String alias) {
    return credentials.get(Integer.parseInt(alias)).chain().toArray(new X509Certificate[0]);
  }

  @Override
  public PrivateKey getPrivateKey(String alias) {
    return credentials.get(Integer.parseInt(alias)).key();
  }

  // The rest serve sockets, and engines never call them.

  @Override
  public String @Nullable [] getClientAliases(String keyType, Principal[] issuers) {
    return null;
  }

  @Override
  public String @Nullable [] getServerAliases(String keyType, Principal[] issuers) {
    return null;
  }

  @Override
  public @Nullable String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
    return null;
  }

  @Override
  public @Nullable String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
    return null;
  }
}
