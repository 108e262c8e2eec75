/** What a loop offers to the rest of the library. Not exported. */
@NullMarked
package dev.spindle.loop.hook;

import org.jspecify.annotations.NullMarked;
