/** Decoders, which cut a stream of bytes into messages for callbacks and fibers alike. */
@NullMarked
package dev.spindle.codec;

import org.jspecify.annotations.NullMarked;
