package dev.spindle.bench.peers;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollSocketChannel;
import java.net.SocketAddress;

/** A TCP proxy on Netty, with back-pressure. The argument is the backend's port on loopback. */
final class NettyProxy extends BatchHandler {
  /** The default of 64 KiB would pause the source after every read. */
  private static final WriteBufferWaterMark WATER_MARK = new WriteBufferWaterMark(1 << 20, 2 << 20);

  private final Channel other;

  private NettyProxy(Channel other) {
    this.other = other;
  }

  public static void main(String[] args) {
    SocketAddress backend = Listening.loopback(Integer.parseInt(args[0]));
    Netty.epoll().serve(front -> connect(front, backend));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // addListener returns the same future.
  private static void connect(Channel front, SocketAddress backend) {
    front.config().setAutoRead(false).setWriteBufferWaterMark(WATER_MARK);
    ChannelFuture connecting =
        new Bootstrap()
            .group(front.eventLoop())
            .channel(EpollSocketChannel.class)
            .option(ChannelOption.WRITE_BUFFER_WATER_MARK, WATER_MARK)
            .handler(new NettyProxy(front))
            .connect(backend);
    front.pipeline().addLast(new NettyProxy(connecting.channel()));
    connecting.addListener(result -> {
      if (result.isSuccess()) {
        front.config().setAutoRead(true);
      } else {
        close(front);
      }
    });
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    write(other, message);
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    other.flush();
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    other.config().setAutoRead(context.channel().isWritable());
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    close(other);
  }
}
