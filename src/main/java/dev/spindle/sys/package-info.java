/** Linux system calls, one method each, on plain descriptors and bounds-checked memory. */
@NullMarked
package dev.spindle.sys;

import org.jspecify.annotations.NullMarked;
