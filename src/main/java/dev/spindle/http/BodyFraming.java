package dev.spindle.http;

import dev.spindle.buffer.Input;
import java.util.HexFormat;

/**
 * Finds the content in one request's body, fixed or chunked. Chunk framing must be exact, with CRLF
 * only. Extensions and trailers are checked, bounded and dropped.
 */
final class BodyFraming {
  private enum State {
    SIZE_START,
    SIZE,
    BEFORE_SEMICOLON,
    BEFORE_NAME,
    NAME,
    AFTER_NAME,
    BEFORE_VALUE,
    VALUE,
    QUOTED,
    ESCAPED,
    AFTER_QUOTE,
    SIZE_LF,
    DATA,
    DATA_CR,
    DATA_LF,
    TRAILER_START,
    TRAILER_NAME,
    TRAILER_VALUE,
    TRAILER_LF,
    LAST_LF,
    COMPLETE
  }

  private final boolean chunked;
  private final int maxFramingBytes;
  private State state;
  private long remaining;
  private int framingBytes;

  BodyFraming(long contentLength, int maxFramingBytes) {
    this.maxFramingBytes = maxFramingBytes;
    chunked = contentLength == Request.UNKNOWN_LENGTH;
    remaining = Math.max(contentLength, 0);
    state = chunked ? State.SIZE_START : remaining > 0 ? State.DATA : State.COMPLETE;
  }

  boolean isComplete() {
    return state == State.COMPLETE;
  }

  /** Returns how much content is known to be still to come. */
  long remaining() {
    return remaining;
  }

  /** Consumes framing, and returns how many bytes of content are then at the front. */
  int available(Input in) throws HttpException {
    while (state != State.DATA) {
      if (state == State.COMPLETE || in.isEmpty()) return 0;
      if (++framingBytes > maxFramingBytes) {
        boolean trailers = state.compareTo(State.TRAILER_START) >= 0;
        String part = trailers ? "the trailers are" : "a chunk's size line is";
        throw new HttpException(trailers ? 431 : 400, part + " over " + maxFramingBytes + " bytes");
      }
      state = after(in.readByte());
    }
    return (int) Math.min(remaining, in.size());
  }

  /** Notes that content has been consumed. */
  void advance(int count) {
    remaining -= count;
    framingBytes = 0;
    if (remaining == 0) state = chunked ? State.DATA_CR : State.COMPLETE;
  }

  private State after(byte b) throws HttpException {
    return switch (state) {
      case SIZE_START -> digit(b);
      case SIZE -> HexFormat.isHexDigit(b) ? digit(b) : endOrSemicolon(b);
      case BEFORE_SEMICOLON -> semicolon(b);
      case BEFORE_NAME -> Syntax.isBlank(b) ? state : token(b, State.NAME);
      case NAME -> Syntax.isToken(b) ? state : b == '\r' ? State.SIZE_LF : afterName(b);
      case AFTER_NAME -> afterName(b);
      case BEFORE_VALUE ->
          Syntax.isBlank(b) ? state : b == '"' ? State.QUOTED : token(b, State.VALUE);
      case VALUE -> Syntax.isToken(b) ? state : endOrSemicolon(b);
      case QUOTED -> text(b, b == '"' ? State.AFTER_QUOTE : b == '\\' ? State.ESCAPED : state);
      case ESCAPED -> text(b, State.QUOTED);
      case AFTER_QUOTE -> endOrSemicolon(b);
      case SIZE_LF -> require(b == '\n', remaining > 0 ? State.DATA : State.TRAILER_START);
      case DATA_CR -> require(b == '\r', State.DATA_LF);
      case DATA_LF -> require(b == '\n', State.SIZE_START);
      case TRAILER_START -> b == '\r' ? State.LAST_LF : token(b, State.TRAILER_NAME);
      case TRAILER_NAME -> b == ':' ? State.TRAILER_VALUE : token(b, state);
      case TRAILER_VALUE -> b == '\r' ? State.TRAILER_LF : text(b, state);
      case TRAILER_LF -> require(b == '\n', State.TRAILER_START);
      case LAST_LF -> require(b == '\n', State.COMPLETE);
      case DATA, COMPLETE -> throw new AssertionError(state);
    };
  }

  private State digit(byte b) throws HttpException {
    State next = require(HexFormat.isHexDigit(b) && remaining <= Long.MAX_VALUE >> 4, State.SIZE);
    remaining = remaining << 4 | HexFormat.fromHexDigit(b);
    return next;
  }

  private static State endOrSemicolon(byte b) throws HttpException {
    return b == '\r' ? State.SIZE_LF : semicolon(b);
  }

  private static State semicolon(byte b) throws HttpException {
    return Syntax.isBlank(b) ? State.BEFORE_SEMICOLON : require(b == ';', State.BEFORE_NAME);
  }

  private static State afterName(byte b) throws HttpException {
    return Syntax.isBlank(b) ? State.AFTER_NAME : b == '=' ? State.BEFORE_VALUE : semicolon(b);
  }

  private static State token(byte b, State next) throws HttpException {
    return require(Syntax.isToken(b), next);
  }

  private static State text(byte b, State next) throws HttpException {
    return require(!Syntax.isControl(b), next);
  }

  private static State require(boolean valid, State next) throws HttpException {
    if (!valid) throw new HttpException(400, "the chunked body is malformed");
    return next;
  }
}
