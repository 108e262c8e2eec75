/** Microbenchmarks of single operations, beside their peers. */
@NullMarked
package dev.spindle.bench.jmh;

import org.jspecify.annotations.NullMarked;
