/** The life of a server's process: signals, shutdown, worker processes and systemd's sockets. */
@NullMarked
package dev.spindle.process;

import org.jspecify.annotations.NullMarked;
