/** The command line: servers and a client built on the public API. */
@NullMarked
package dev.spindle.tools;

import org.jspecify.annotations.NullMarked;
