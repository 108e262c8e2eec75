package dev.spindle.sys.shim;

/** Makes text that may quote a peer safe to put in a line of a log. Any thread. */
public final class Text {
  private Text() {}

  /** Returns text with a question mark for whatever could break a line or steer a terminal. */
  public static String flat(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
  }
}
