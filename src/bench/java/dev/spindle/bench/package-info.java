/**
 * The benchmark harness. {@link dev.spindle.bench.Workloads} lists what is measured and the
 * targets, and {@link dev.spindle.bench.Servers} lists who takes part. It runs on one thread, from
 * the root of the repository.
 */
@NullMarked
package dev.spindle.bench;

import org.jspecify.annotations.NullMarked;
