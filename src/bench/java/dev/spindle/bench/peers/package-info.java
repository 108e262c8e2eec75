/**
 * The servers that Spindle is compared with, each a main class with one loop. Each binds a free
 * address and prints it as Spindle's commands do, or is given its port.
 */
@NullMarked
package dev.spindle.bench.peers;

import org.jspecify.annotations.NullMarked;
