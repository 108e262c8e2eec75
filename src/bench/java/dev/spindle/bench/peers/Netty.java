package dev.spindle.bench.peers;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SelectStrategy;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.channel.uring.IoUringServerSocketChannel;
import java.util.function.Consumer;

/** A Netty transport, which serves with one loop that both accepts and reads. */
record Netty(IoHandlerFactory io, Class<? extends ServerChannel> listener) {
  static Netty epoll() {
    return new Netty(EpollIoHandler.newFactory(), EpollServerSocketChannel.class);
  }

  static Netty named(String transport) {
    return switch (transport) {
      case "epoll" -> epoll();
      case "unix" -> new Netty(EpollIoHandler.newFactory(), EpollServerDomainSocketChannel.class);
      case "spin" -> spinning();
      case "io_uring" -> new Netty(IoUringIoHandler.newFactory(), IoUringServerSocketChannel.class);
      case "nio" -> new Netty(NioIoHandler.newFactory(), NioServerSocketChannel.class);
      default -> throw new IllegalArgumentException("no transport is called " + transport);
    };
  }

  private static Netty spinning() {
    SelectStrategy spin = (poll, hasTasks) -> hasTasks ? poll.get() : SelectStrategy.BUSY_WAIT;
    return new Netty(EpollIoHandler.newFactory(0, () -> spin), EpollServerSocketChannel.class);
  }

  void serve(Consumer<Channel> onAccept) {
    boolean unix = listener == EpollServerDomainSocketChannel.class;
    Channel bound =
        new ServerBootstrap()
            .group(new MultiThreadIoEventLoopGroup(1, io))
            .channel(listener)
            .option(ChannelOption.SO_BACKLOG, Listening.BACKLOG)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    onAccept.accept(channel);
                  }
                })
            .bind(unix ? new DomainSocketAddress("\0" + Listening.unixName()) : Listening.ANY_PORT)
            .syncUninterruptibly()
            .channel();
    Listening.announce(bound.localAddress());
  }
}
