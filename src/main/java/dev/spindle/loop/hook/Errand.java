package dev.spindle.loop.hook;

/**
 * A task of the library's own, such as a close, that a loop takes however many are waiting. So a
 * refusal can only mean that the loop has closed. Whoever makes these bounds their number.
 */
@FunctionalInterface
public interface Errand extends Runnable {}
