/** The C library, and safe text for the lines that trace it. Not exported. */
@NullMarked
package dev.spindle.sys.shim;

import org.jspecify.annotations.NullMarked;
