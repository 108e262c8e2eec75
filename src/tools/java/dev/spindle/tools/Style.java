package dev.spindle.tools;

import dev.spindle.fiber.Fibers;
import picocli.CommandLine.Option;

/** The option that picks how a server's handler is written. */
final class Style {
  enum Kind {
    CALLBACK,
    FIBER
  }

  @Option(
      names = "--style",
      paramLabel = "STYLE",
      description = "callback or fiber. Default: callback.")
  Kind kind = Kind.CALLBACK;

  /** Returns whether fibers were asked for, and throws if this JDK cannot run them. */
  boolean usesFibers() {
    if (kind == Kind.FIBER) Fibers.checkSupported();
    return kind == Kind.FIBER;
  }
}
