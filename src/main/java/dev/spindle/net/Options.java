package dev.spindle.net;

import static dev.spindle.loop.hook.Settings.count;
import static dev.spindle.loop.hook.Settings.nanos;

import dev.spindle.sys.Address;
import dev.spindle.sys.SocketOption;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.EnumMap;
import java.util.Map;

/**
 * The limits and socket options of a listener or a connection. Immutable: each method returns a
 * changed copy, starting from {@link #DEFAULT}.
 */
public final class Options implements Cloneable {
  /** Turns a timeout off. */
  public static final Duration NEVER = ChronoUnit.FOREVER.getDuration();

  /** The defaults, which each method states. */
  public static final Options DEFAULT = new Options();

  private static final long SECOND = 1_000_000_000;
  private static final int MAX_INPUT_BYTES = 1 << 29;

  long connectNanos = 10 * SECOND;
  long idleNanos = Long.MAX_VALUE;
  long stallNanos = 60 * SECOND;
  long lingerNanos = 5 * SECOND;
  int highWaterBytes = 64 * 1024;
  long maxOutputBytes = 64 << 20;
  int maxInputBytes = 32 << 20;
  int maxConnections = Integer.MAX_VALUE;
  boolean proxyProtocol;
  private Map<SocketOption, Integer> socketOptions = Map.of();

  private Options() {}

  /** Sets the time to look up a name and connect, or to receive a PROXY header: 10 s. */
  public Options connectTimeout(Duration timeout) {
    Options copy = copy();
    copy.connectNanos = nanos("connectTimeout", timeout);
    return copy;
  }

  /**
   * Sets how long no bytes may move either way: {@link #NEVER}. TCP keep-alive finds a peer that
   * has vanished within two minutes regardless.
   */
  public Options idleTimeout(Duration timeout) {
    Options copy = copy();
    copy.idleNanos = nanos("idleTimeout", timeout);
    return copy;
  }

  /** Sets how long output may wait with the peer taking none of it: 60 s. */
  public Options stallTimeout(Duration timeout) {
    Options copy = copy();
    copy.stallNanos = nanos("stallTimeout", timeout);
    return copy;
  }

  /**
   * Sets how long {@link Connection#close} waits for the peer's end once all is delivered, and how
   * long {@link Connection#closeWhenAnswered} waits for a late reply: 5 s.
   */
  public Options lingerTimeout(Duration timeout) {
    Options copy = copy();
    copy.lingerNanos = nanos("lingerTimeout", timeout);
    return copy;
  }

  /** Sets how much output may be queued before its cause is suspended: 64 KiB. */
  public Options highWaterBytes(int bytes) {
    Options copy = copy();
    copy.highWaterBytes = (int) count("highWaterBytes", bytes, Integer.MAX_VALUE);
    return copy;
  }

  /** Sets how much output may be queued before the connection is reset: 64 MiB. */
  public Options maxOutputBytes(long bytes) {
    Options copy = copy();
    copy.maxOutputBytes = count("maxOutputBytes", bytes, Long.MAX_VALUE);
    return copy;
  }

  /** Sets how much input may be left unread before the connection fails: 32 MiB, up to 512 MiB. */
  public Options maxInputBytes(int bytes) {
    Options copy = copy();
    copy.maxInputBytes = (int) count("maxInputBytes", bytes, MAX_INPUT_BYTES);
    return copy;
  }

  /** Sets how many connections a listener holds before it resets new ones: no limit of its own. */
  public Options maxConnections(int count) {
    Options copy = copy();
    copy.maxConnections = (int) count("maxConnections", count, Integer.MAX_VALUE);
    return copy;
  }

  /**
   * Makes a listener demand a PROXY protocol header, version 1 or 2, and take the addresses from
   * it: off. Turn it on only where nobody but the proxy can connect.
   */
  public Options proxyProtocol(boolean on) {
    Options copy = copy();
    copy.proxyProtocol = on;
    return copy;
  }

  /**
   * Sets a socket option before binding or connecting; accepted TCP connections inherit it. TCP
   * starts with TCP_NODELAY and keep-alive on.
   */
  public Options socketOption(SocketOption option, int value) {
    Options copy = copy();
    copy.socketOptions = new EnumMap<>(SocketOption.class);
    copy.socketOptions.putAll(socketOptions);
    copy.socketOptions.put(option, value);
    return copy;
  }

  /** Sets the defaults of a socket's kind, and then the user's options. */
  void applyTo(int fd, Address.Family family, int type) throws SysException {
    if (family != Address.Family.UNIX && type == Sockets.STREAM) {
      Sockets.set(fd, SocketOption.TCP_NODELAY, 1);
      Sockets.set(fd, SocketOption.SO_KEEPALIVE, 1);
      Sockets.set(fd, SocketOption.TCP_KEEPIDLE, 60);
      Sockets.set(fd, SocketOption.TCP_KEEPINTVL, 10);
      Sockets.set(fd, SocketOption.TCP_KEEPCNT, 6);
    }
    for (Map.Entry<SocketOption, Integer> option : socketOptions.entrySet()) {
      // A socket that is bound or accepted has this one already, and the kernel refuses it again.
      if (option.getKey() == SocketOption.IPV6_V6ONLY && Sockets.localAddress(fd).port() != 0) {
        continue;
      }
      Sockets.set(fd, option.getKey(), option.getValue());
    }
  }

  private Options copy() {
    try {
      return (Options) clone();
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }
}
