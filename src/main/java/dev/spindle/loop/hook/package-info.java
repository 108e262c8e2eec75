/** How the library's other packages hand work and times to a loop. Not exported. */
@NullMarked
package dev.spindle.loop.hook;

import org.jspecify.annotations.NullMarked;
