/** The view through which handlers read bytes. */
@NullMarked
package dev.spindle.buffer;

import org.jspecify.annotations.NullMarked;
