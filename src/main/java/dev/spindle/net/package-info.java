/** Connections and listeners on a loop, with their buffering, back-pressure and closing. */
@NullMarked
package dev.spindle.net;

import org.jspecify.annotations.NullMarked;
