/** TLS 1.2 and 1.3 over any {@code SSLEngine}, as a connection around a connection. */
@NullMarked
package dev.spindle.tls;

import org.jspecify.annotations.NullMarked;
