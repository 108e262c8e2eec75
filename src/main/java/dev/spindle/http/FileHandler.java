package dev.spindle.http;

import dev.spindle.loop.Workers;
import dev.spindle.sys.Errno;
import dev.spindle.sys.OpenFile;
import dev.spindle.sys.SysException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.RejectedExecutionException;

/**
 * Serves the files under a folder to GET and HEAD, with conditional requests and single ranges. It
 * serves no hidden file, lists no folder, and follows a link only to a file under the same root. A
 * file whose path needs the disk or the network, or has a link, is opened on the {@linkplain
 * Workers#shared shared workers}. It keeps no state, so any number of loops may share it, in either
 * style, and there is nothing to close.
 */
public final class FileHandler implements HttpHandler {
  private static final String INDEX = "index.html";
  private static final Path DESCRIPTORS = Path.of("/proc/self/fd");

  private final String prefix;
  private final Path root;
  private final boolean local;

  /** The root's bytes as UTF-8, which {@link Path#toString} gives only in some locales. */
  private final String rootName;

  /**
   * Serves a folder under a prefix such as {@code /} or {@code /files/}. Other paths get 404.
   *
   * @throws IOException if the root is not a folder
   */
  public FileHandler(String prefix, Path root) throws IOException {
    if (!prefix.startsWith("/")) {
      throw new IllegalArgumentException(
          "a prefix starts with a slash, and " + prefix + " does not");
    }
    if (!Files.isDirectory(root)) {
      throw new IOException("cannot serve " + root + ": no such folder");
    }
    if (!Files.isDirectory(DESCRIPTORS)) {
      throw new IOException(
          "cannot serve " + root + ": /proc is needed to keep requests inside it");
    }
    this.prefix = prefix.endsWith("/") ? prefix : prefix + "/";
    this.root = root.toAbsolutePath();
    rootName = this.root.toUri().getPath();
    local = Mounts.isLocal(root);
  }

  @Override
  public void handle(Exchange exchange) throws HttpException {
    String path = exchange.path();
    // The prefix without its last slash names the root, which is redirected like any other folder.
    if (!(path + "/").startsWith(prefix)) throw notFound();
    String rest = path.substring(prefix.length() - 1);
    if (!isPublic(rest)) throw notFound();
    if (!exchange.head && !exchange.method().equals("GET")) {
      exchange.addHeader("Allow", "GET, HEAD").respond(405);
      return;
    }
    String name = rest.endsWith("/") ? rest + INDEX : rest;
    // With no link and no dot segment, a path cannot have left the root.
    OpenFile cached = local ? OpenFile.openIfCached(rootName + name) : null;
    if (cached != null) FileReply.send(exchange, cached, name);
    else openOffLoop(exchange, name);
  }

  private void openOffLoop(Exchange exchange, String name) {
    exchange.await(
        Workers.shared().submit(() -> open(name)).handle((file, why) -> file != null ? file : why),
        outcome -> {
          if (outcome instanceof OpenFile file) FileReply.send(exchange, file, name);
          else explain(exchange, (Throwable) outcome);
        });
  }

  /** One rule covers dot segments, and files such as .git and .env that nobody means to publish. */
  private static boolean isPublic(String path) {
    return path.indexOf(0) < 0 && !path.replace("/.well-known/", "/").contains("/.");
  }

  /** Throws EISDIR only for a folder that has an index to redirect to. */
  private OpenFile open(String name) throws IOException {
    try {
      return openInside(name);
    } catch (SysException e) {
      if (e.errno() == Errno.EISDIR) openInside(name + "/" + INDEX).close();
      throw e;
    }
  }

  private OpenFile openInside(String name) throws IOException {
    OpenFile file = OpenFile.open(rootName + name);
    boolean inside = false;
    try {
      // A name that is checked and then opened can be swapped for a link in between. So this asks
      // the kernel where the open file is. The root may be a link that each deployment moves.
      Path actual = Files.readSymbolicLink(DESCRIPTORS.resolve("" + file.descriptor()));
      inside = actual.startsWith(root) || actual.startsWith(root.toRealPath());
    } finally {
      if (!inside) file.close();
    }
    if (!inside) throw notFound();
    return file;
  }

  private static void explain(Exchange exchange, Throwable failure) throws HttpException {
    if (failure instanceof RejectedExecutionException) throw busy();
    switch (failure instanceof SysException e ? e.errno() : Errno.OTHER) {
      case EISDIR -> redirectToFolder(exchange);
      case ENOENT, ENOTDIR, ENAMETOOLONG, ELOOP, EINVAL, ENXIO, ENODEV -> throw notFound();
      case EACCES, EPERM -> throw new HttpException(403, Status.reason(403));
      case EMFILE, ENFILE, ENOMEM -> throw busy();
      default -> exchange.fail(failure);
    }
  }

  /** A relative address survives a proxy's rewriting, and can never name another host. */
  private static void redirectToFolder(Exchange exchange) throws HttpException {
    if (exchange.path().endsWith("/")) throw notFound();
    String path = exchange.target().split("\\?", 2)[0];
    String query = exchange.query();
    String location = "." + path.substring(path.lastIndexOf('/')) + "/";
    exchange.addHeader("Location", query == null ? location : location + "?" + query).respond(301);
  }

  private static HttpException notFound() {
    return new HttpException(404, Status.reason(404));
  }

  private static HttpException busy() {
    return new HttpException(503, "too many files are being opened");
  }
}
