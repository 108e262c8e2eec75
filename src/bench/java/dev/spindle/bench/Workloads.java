package dev.spindle.bench;

import static dev.spindle.bench.Fixtures.BROWSER_REQUEST;
import static dev.spindle.bench.Fixtures.FILE_REQUEST;
import static dev.spindle.bench.Fixtures.GREETING;
import static dev.spindle.bench.Fixtures.MEGABYTE;
import static dev.spindle.bench.Fixtures.PLAIN_REQUEST;
import static dev.spindle.bench.Fixtures.POST_REQUEST;
import static dev.spindle.bench.Fixtures.SMALL_FILE;
import static dev.spindle.bench.Fixtures.SMALL_FILE_REQUEST;
import static dev.spindle.bench.Metric.ALLOCATED;
import static dev.spindle.bench.Metric.FIRST_ECHO;
import static dev.spindle.bench.Metric.HEAP;
import static dev.spindle.bench.Metric.P99;
import static dev.spindle.bench.Metric.P999;
import static dev.spindle.bench.Metric.PER_CPU;
import static dev.spindle.bench.Metric.RATE;
import static dev.spindle.bench.Metric.RESIDENT;
import static dev.spindle.bench.Metric.USER_CPU;
import static dev.spindle.bench.Servers.ACTIVEJ;
import static dev.spindle.bench.Servers.FLOOR;
import static dev.spindle.bench.Servers.FLOOR_SPIN;
import static dev.spindle.bench.Servers.HAPROXY;
import static dev.spindle.bench.Servers.NETTY;
import static dev.spindle.bench.Servers.NETTY_BORINGSSL;
import static dev.spindle.bench.Servers.NETTY_CHAT;
import static dev.spindle.bench.Servers.NETTY_CHAT_TUNED;
import static dev.spindle.bench.Servers.NETTY_HTTP;
import static dev.spindle.bench.Servers.NETTY_IO_URING;
import static dev.spindle.bench.Servers.NETTY_NIO;
import static dev.spindle.bench.Servers.NETTY_PROXY;
import static dev.spindle.bench.Servers.NETTY_SPIN;
import static dev.spindle.bench.Servers.NETTY_TLS;
import static dev.spindle.bench.Servers.NETTY_UDP;
import static dev.spindle.bench.Servers.NETTY_UDP_TUNED;
import static dev.spindle.bench.Servers.ONE_NIO;
import static dev.spindle.bench.Servers.ONE_NIO_HTTP;
import static dev.spindle.bench.Servers.REDIS;
import static dev.spindle.bench.Servers.SPINDLE;
import static dev.spindle.bench.Servers.SPINDLE_CHAT;
import static dev.spindle.bench.Servers.SPINDLE_CONSCRYPT;
import static dev.spindle.bench.Servers.SPINDLE_EXAMPLE;
import static dev.spindle.bench.Servers.SPINDLE_FIBER;
import static dev.spindle.bench.Servers.SPINDLE_HTTP;
import static dev.spindle.bench.Servers.SPINDLE_HTTP_FIBER;
import static dev.spindle.bench.Servers.SPINDLE_KV;
import static dev.spindle.bench.Servers.SPINDLE_PROXY;
import static dev.spindle.bench.Servers.SPINDLE_SPIN;
import static dev.spindle.bench.Servers.SPINDLE_TLS;
import static dev.spindle.bench.Servers.SPINDLE_UDP;
import static dev.spindle.bench.Servers.VIRTUAL_THREADS;

import java.nio.file.Path;
import java.util.List;

/**
 * Every workload, with its servers and targets. Where the generator fills its core before the
 * server does, the comparison is per CPU second of the server. Neighbours in the list share the
 * servers that they have in common.
 */
final class Workloads {
  static final List<Workload> ALL =
      List.of(
          new Workload(
                  "idle", "10,000 idle connections", new Footprint(10_000), HEAP, SPINDLE, NETTY)
              .target(NETTY, 0.25)
              .target(NETTY, RESIDENT, 0.5),
          new Workload(
                  "startup",
                  "JVM start to first echo",
                  new Startup(),
                  FIRST_ECHO,
                  SPINDLE_EXAMPLE,
                  NETTY)
              .target(NETTY, 1 / 3.0),
          new Workload(
                  "fibers",
                  "10,000 idle connections",
                  new Footprint(10_000),
                  HEAP,
                  SPINDLE_FIBER,
                  SPINDLE,
                  VIRTUAL_THREADS)
              .target(VIRTUAL_THREADS, 0.5),
          smallEcho(256),
          new Workload(
                  "fibers",
                  "64 B echo, 256 connections",
                  traced("echo --connections 256"),
                  RATE,
                  SPINDLE_FIBER,
                  SPINDLE,
                  VIRTUAL_THREADS)
              .target(VIRTUAL_THREADS, 1.5)
              .target(SPINDLE, 0.93),
          latency(50, false),
          latency(80, false),
          latency(50, true),
          latency(80, true),
          smallEcho(10_000),
          new Workload(
                  "echo-64k",
                  "64 KiB echo, 16 connections",
                  load("echo --connections 16 --size 65536"),
                  RATE,
                  SPINDLE,
                  FLOOR,
                  NETTY,
                  NETTY_IO_URING,
                  NETTY_NIO,
                  ONE_NIO)
              .target(FLOOR, 0.97),
          new Workload(
                  "round-trip",
                  "64 B echo, one connection",
                  load("echo"),
                  RATE,
                  SPINDLE_SPIN,
                  SPINDLE,
                  FLOOR,
                  FLOOR_SPIN,
                  NETTY,
                  NETTY_SPIN,
                  ONE_NIO)
              .target(NETTY, 1.4),
          new Workload(
                  "churn",
                  "connect, echo 64 B and close, 64 at a time",
                  load("echo --connections 64 --reconnect"),
                  PER_CPU,
                  SPINDLE,
                  FLOOR,
                  NETTY,
                  ONE_NIO)
              .target(FLOOR, 0.9),
          udp(64),
          udp(1200),
          new Workload(
                  "relay",
                  "1 MiB to an echo server and back, 8 connections",
                  load("echo --connections 8 --size 1048576 --sleep"),
                  PER_CPU,
                  SPINDLE_PROXY,
                  NETTY_PROXY,
                  HAPROXY)
              .target(NETTY_PROXY, 1.5)
              .target(HAPROXY, 1),
          new Workload(
                  "broadcast",
                  "bursts of 16 lines of 64 B to 1,000 subscribers, by deliveries",
                  load("broadcast --connections 1000 --depth 16"),
                  RATE,
                  SPINDLE_CHAT,
                  NETTY_CHAT,
                  NETTY_CHAT_TUNED)
              .target(NETTY_CHAT, 2)
              .target(NETTY_CHAT_TUNED, 1),
          http("http-pipelined", "plaintext", 256, 16, PLAIN_REQUEST, GREETING)
              .target(NETTY_HTTP, 2)
              .target(ACTIVEJ, 1.2)
              .target(ONE_NIO_HTTP, 1),
          http("http", "plaintext", 256, 1, PLAIN_REQUEST, GREETING)
              .target(NETTY_HTTP, 1)
              .target(ACTIVEJ, 1)
              .target(ONE_NIO_HTTP, 1),
          http("http-browser", "a browser's head", 256, 1, BROWSER_REQUEST, GREETING)
              .level(SPINDLE_HTTP, PER_CPU, NETTY_HTTP, ACTIVEJ, ONE_NIO_HTTP),
          http("http-body", "1 MB posted and echoed", 16, 1, POST_REQUEST, MEGABYTE)
              .level(SPINDLE_HTTP, PER_CPU, NETTY_HTTP, ACTIVEJ, ONE_NIO_HTTP),
          http("http-file", "a 1 MB file", 16, 1, FILE_REQUEST, MEGABYTE)
              .level(SPINDLE_HTTP, PER_CPU, NETTY_HTTP, ACTIVEJ, ONE_NIO_HTTP),
          http("http-small-file", "a 5 KB file", 64, 1, SMALL_FILE_REQUEST, SMALL_FILE)
              .level(SPINDLE_HTTP, PER_CPU, NETTY_HTTP, ACTIVEJ, ONE_NIO_HTTP),
          kv("set"),
          kv("get"),
          tls("tls-echo", "64 B echo, 256 connections", "--connections 256", RATE),
          tls(
              "tls-handshake",
              "full handshake with P-256, echo and close",
              "--connections 16 --reconnect",
              PER_CPU));

  private Workloads() {}

  private static Workload smallEcho(int connections) {
    return new Workload(
            "echo-" + connections,
            "64 B echo, " + connections + " connections",
            traced("echo --connections " + connections),
            RATE,
            SPINDLE,
            FLOOR,
            NETTY,
            NETTY_IO_URING,
            NETTY_NIO,
            ONE_NIO)
        .target(FLOOR, 0.97)
        .target(NETTY, 1.1)
        .target(NETTY_IO_URING, 1)
        .target(ONE_NIO, 1)
        .target(NETTY, USER_CPU, 0.5)
        .target(new Target(SPINDLE, List.of(), ALLOCATED, 0));
  }

  private static Workload latency(int percent, boolean bulk) {
    Workload workload =
        new Workload(
            "latency-" + percent + (bulk ? "-bulk" : ""),
            "64 B echo at "
                + percent
                + "% of Netty's capacity"
                + (bulk ? ", beside a bulk sender" : ""),
            new Latency(256, percent, bulk),
            P99,
            SPINDLE,
            SPINDLE_FIBER,
            FLOOR,
            NETTY,
            NETTY_IO_URING,
            ONE_NIO);
    for (Server ours : List.of(SPINDLE, SPINDLE_FIBER)) {
      for (Metric tail : List.of(P99, P999)) {
        workload = workload.level(ours, tail, NETTY, NETTY_IO_URING, ONE_NIO);
      }
    }
    return workload;
  }

  /** No more datagrams are in flight than a socket's default receive buffer holds. */
  private static Workload udp(int size) {
    return new Workload(
            "udp-" + size,
            size + " B echo, 2 clients that send bursts of 32 by GSO",
            load("udp --connections 2 --depth 32 --size " + size),
            RATE,
            SPINDLE_UDP,
            NETTY_UDP,
            NETTY_UDP_TUNED)
        .target(NETTY_UDP, 2)
        .target(NETTY_UDP_TUNED, 1);
  }

  private static Workload http(
      String name, String what, int connections, int depth, Path request, Path body) {
    String title =
        what + ", " + connections + " connections" + (depth > 1 ? ", " + depth + " pipelined" : "");
    Trial trial =
        load(
            "http --connections %s --depth %s --request %s --expect %s"
                .formatted(connections, depth, request, body));
    return new Workload(
        name,
        title,
        trial,
        PER_CPU,
        SPINDLE_HTTP,
        SPINDLE_HTTP_FIBER,
        NETTY_HTTP,
        ACTIVEJ,
        ONE_NIO_HTTP);
  }

  private static Workload kv(String test) {
    Trial trial = new Throughput(RedisBenchmark.of(test), Throughput.Probes.OURS);
    return new Workload(
            "kv", "redis-benchmark " + test + ", 16 pipelined", trial, RATE, SPINDLE_KV, REDIS)
        .target(REDIS, 1.2);
  }

  private static Workload tls(String name, String title, String arguments, Metric metric) {
    return new Workload(
            name,
            "TLS 1.3, " + title,
            load("echo --tls " + arguments),
            metric,
            SPINDLE_TLS,
            SPINDLE_CONSCRYPT,
            NETTY_TLS,
            NETTY_BORINGSSL)
        .target(NETTY_TLS, 1.2);
  }

  private static Trial load(String arguments) {
    return new Throughput(new Generator(arguments), Throughput.Probes.OURS);
  }

  private static Trial traced(String arguments) {
    return new Throughput(new Generator(arguments), Throughput.Probes.ALL);
  }
}
