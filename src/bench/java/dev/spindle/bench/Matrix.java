package dev.spindle.bench;

import static dev.spindle.bench.Fixtures.CERTIFICATE;
import static dev.spindle.bench.Fixtures.KEY;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Echo through each of Spindle's interfaces, in cells that vary one factor at a time. A cell is a
 * workload that is named for its part of the matrix.
 */
final class Matrix {
  static final String NAME = "matrix";
  static final List<String> INTERFACES = List.of("sys", "callbacks", "fibers", "thread");

  private static final List<String> ON_LOOP = INTERFACES.subList(1, 4);

  /** A transport and a form of writing, with who takes part. */
  private record Field(String title, String mode, List<Server> servers) {}

  private final List<Workload> cells = new ArrayList<>();

  private Matrix() {}

  static boolean has(Workload workload) {
    return workload.name().startsWith(NAME);
  }

  /** Cells that share servers are next to each other, so that each server is warmed once. */
  static List<Workload> cells() {
    Matrix matrix = new Matrix();
    Field tcp = tcp(INTERFACES, Servers.NETTY, Servers.ONE_NIO, Servers.FLOOR);
    matrix.add("size", tcp, 700, 50).add("size", tcp, 1, 50).add("size", tcp, 9_000, 50);
    matrix.add("size", tcp, 300_000, 8).add("size", tcp, 16_000_000, 1);
    matrix.add("connections", tcp, 700, 1).add("connections", tcp, 700, 1_000);
    // Reading the CPU time of 10,000 threads would take longer than the slices.
    Field crowd = tcp(INTERFACES.subList(0, 3), Servers.NETTY, Servers.ONE_NIO, Servers.FLOOR);
    matrix.add("connections", crowd, 700, 10_000);
    Server bytes = Servers.nettyForms("bytes");
    for (Field field :
        List.of(
            writes("byte[]", "bytes", bytes),
            writes("heap ByteBuffer", "heap", bytes),
            writes("direct ByteBuffer", "direct", Servers.NETTY),
            writes("String", "string", Servers.nettyForms("string")))) {
      matrix.add("writes", field, 700, 50).add("writes", field, 300_000, 8);
    }
    List<Server> framers =
        servers(ON_LOOP.subList(0, 2), "tcp", "lines", Servers.nettyForms("lines"), Servers.FLOOR);
    Field lines = new Field("TCP, lines split across reads", "lines", framers);
    matrix.add("framing", lines, 700, 50).add("framing", lines, 300_000, 8);
    List<Server> local =
        servers(INTERFACES, "unix", "plain", Servers.NETTY_UNIX, Servers.FLOOR_UNIX);
    Field unix = new Field("Unix", "echo", local);
    matrix.add("unix", unix, 700, 50).add("unix", unix, 1, 1).add("unix", unix, 300_000, 8);
    List<Server> copiers =
        servers(ON_LOOP.subList(1, 3), "unix", "transfer", Servers.NETTY_UNIX, Servers.FLOOR_UNIX);
    Field transfer = new Field("Unix, transferTo", "echo", copiers);
    matrix.add("unix", transfer, 700, 50).add("unix", transfer, 300_000, 8);
    Field tls = new Field("TLS", "echo --tls", servers(ON_LOOP, "tls", "plain", Servers.NETTY_TLS));
    matrix.add("tls", tls, 9_000, 50).add("tls", tls, 1, 50).add("tls", tls, 16_000_000, 1);
    return matrix.cells;
  }

  private Matrix add(String part, Field field, int bytes, int connections) {
    String size =
        bytes >= 1_000_000
            ? bytes / 1_000_000 + " MB"
            : bytes >= 1_000 ? bytes / 1_000 + " KB" : bytes + " B";
    String title = String.format(Locale.ROOT, "%s, %s x %,d", field.title(), size, connections);
    Generator load =
        new Generator(field.mode() + " --size " + bytes + " --connections " + connections);
    Trial trial = new Throughput(load, Throughput.Probes.NONE);
    cells.add(
        new Workload(NAME + "-" + part, title, trial, Metric.RATE, field.servers(), List.of()));
    return this;
  }

  private static Field tcp(List<String> interfaces, Server... peers) {
    return new Field("TCP", "echo", servers(interfaces, "tcp", "plain", peers));
  }

  private static Field writes(String type, String form, Server netty) {
    return new Field(
        "TCP, " + type, "echo", servers(List.of("callbacks"), "tcp", form, netty, Servers.FLOOR));
  }

  private static List<Server> servers(
      List<String> interfaces, String transport, String form, Server... peers) {
    List<Server> servers = new ArrayList<>();
    for (String style : interfaces) {
      String name = "spindle-" + style + (form.equals("plain") ? "" : "-" + form);
      String main =
          "SpindleEcho %s %s %s %s %s".formatted(style, transport, form, CERTIFICATE, KEY);
      servers.add(
          Servers.java(name, Servers.TOOLS + ":target/bench-classes" + Servers.PEERS + main));
    }
    servers.addAll(List.of(peers));
    return servers;
  }
}
