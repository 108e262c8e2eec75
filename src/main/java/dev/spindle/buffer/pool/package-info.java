/** The native memory behind connections: a pool per loop, and the queues made from it. */
@NullMarked
package dev.spindle.buffer.pool;

import org.jspecify.annotations.NullMarked;
