/**
 * One echo service under twelve I/O models, a file each. A {@code serve} method takes over the
 * calling thread and owns its sockets until the process ends; the descriptor limit bounds them.
 */
@NullMarked
package dev.spindle.tools.models;

import org.jspecify.annotations.NullMarked;
