package dev.spindle.bench.peers;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundInvoker;

/** Netty at its cheapest: writes carry void promises, and each batch of reads has one flush. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write comes to exceptionCaught.
abstract class BatchHandler extends ChannelInboundHandlerAdapter {
  static void write(ChannelOutboundInvoker target, Object message) {
    target.write(message, target.voidPromise());
  }

  static void close(Channel channel) {
    channel.close(channel.voidPromise());
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    context.flush();
  }

  /** Logs nothing: the generator resets connections as it leaves, and reports real failures. */
  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }
}
