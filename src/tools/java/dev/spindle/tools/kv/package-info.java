/** A key-value server that speaks enough of the Redis protocol for its real clients. */
@NullMarked
package dev.spindle.tools.kv;

import org.jspecify.annotations.NullMarked;
