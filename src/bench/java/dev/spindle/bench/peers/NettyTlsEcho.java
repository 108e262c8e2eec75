package dev.spindle.bench.peers;

import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.File;
import javax.net.ssl.SSLException;

/** TLS echo on Netty. The arguments are JDK or OPENSSL, a certificate file and a key file. */
final class NettyTlsEcho {
  private NettyTlsEcho() {}

  public static void main(String[] args) throws SSLException {
    SslContext tls =
        SslContextBuilder.forServer(new File(args[1]), new File(args[2]))
            .sslProvider(SslProvider.valueOf(args[0]))
            .build();
    Netty.epoll().serve(c -> c.pipeline().addLast(tls.newHandler(c.alloc()), NettyEcho.HANDLER));
  }
}
