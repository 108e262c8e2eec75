/** The event loop: descriptors, timers and tasks on one thread. It knows nothing of sockets. */
@NullMarked
package dev.spindle.loop;

import org.jspecify.annotations.NullMarked;
