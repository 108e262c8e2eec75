/** Stall reports, dumps and counters of a running loop. */
@NullMarked
package dev.spindle.monitor;

import org.jspecify.annotations.NullMarked;
