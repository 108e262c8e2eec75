/**
 * The servers that Spindle is compared with, each a main class with one loop. Each binds a free
 * port on loopback and prints it as Spindle's commands do.
 */
@NullMarked
package dev.spindle.bench.peers;

import org.jspecify.annotations.NullMarked;
