/** Whole programs that the documentation quotes and the tests run. */
@NullMarked
package dev.spindle.tools.examples;

import org.jspecify.annotations.NullMarked;
