package dev.spindle.bench.peers;

import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;

/** Echo on Netty. The argument is the transport: epoll, unix, spin, io_uring or nio. */
@Sharable
final class NettyEcho extends BatchHandler {
  static final NettyEcho HANDLER = new NettyEcho();

  public static void main(String[] args) {
    Netty.named(args[0]).serve(channel -> channel.pipeline().addLast(HANDLER));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    write(context, message);
  }
}
