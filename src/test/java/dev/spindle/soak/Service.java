package dev.spindle.soak;

import java.net.InetSocketAddress;
import java.util.Locale;

/** What the soak's servers offer. Each has a fixed port, since the network is the soak's own. */
enum Service {
  ECHO,
  FIBER_ECHO,
  TLS_ECHO,
  RELAY,
  TLS_RELAY,
  HTTP,
  FIBER_HTTP,
  HTTPS,
  WORKER_HTTP,
  UDP;

  InetSocketAddress address() {
    return new InetSocketAddress(Network.SERVERS, 7000 + ordinal());
  }

  boolean isSecure() {
    return this == TLS_ECHO || this == TLS_RELAY || this == HTTPS;
  }

  boolean isHttp() {
    return name().contains("HTTP");
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
