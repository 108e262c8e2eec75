/**
 * What the packages above a loop need of it and users do not: times, limits and work. Not exported.
 */
@NullMarked
package dev.spindle.loop.hook;

import org.jspecify.annotations.NullMarked;
