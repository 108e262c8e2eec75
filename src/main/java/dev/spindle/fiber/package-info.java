/** Blocking-style code on a loop. Start at {@link dev.spindle.fiber.Fibers}. */
@NullMarked
package dev.spindle.fiber;

import org.jspecify.annotations.NullMarked;
