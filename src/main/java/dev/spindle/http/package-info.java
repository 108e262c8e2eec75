/** A small HTTP/1.1 server: one handler, as a callback or on a fiber. */
@NullMarked
package dev.spindle.http;

import org.jspecify.annotations.NullMarked;
