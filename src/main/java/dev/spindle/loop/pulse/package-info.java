/** What can be seen of a loop from outside: counters, stalls, dumps and origins. Not exported. */
@NullMarked
package dev.spindle.loop.pulse;

import org.jspecify.annotations.NullMarked;
