package dev.spindle.tools.kv;

/** A command cannot be carried out. The message is the error that the client gets. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  Refusal(String error) {
    super(error, null, false, false);
  }
}
