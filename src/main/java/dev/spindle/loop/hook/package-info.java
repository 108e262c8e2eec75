/** What a loop offers to fibers. Not exported. */
@NullMarked
package dev.spindle.loop.hook;

import org.jspecify.annotations.NullMarked;
