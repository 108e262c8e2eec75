package dev.spindle.bench.peers;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.ChannelMatchers;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.LineBasedFrameDecoder;
import io.netty.util.concurrent.GlobalEventExecutor;

/**
 * Sends each line to every client through a Netty channel group. The argument says when to flush:
 * after each "line", or after each "batch" of reads.
 */
final class NettyChat extends BatchHandler {
  private static final int MAX_LINE_BYTES = 8192;
  private static final ChannelGroup MEMBERS = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);

  private final boolean batching;

  private NettyChat(boolean batching) {
    this.batching = batching;
  }

  public static void main(String[] args) {
    boolean batching = args[0].equals("batch");
    Netty.epoll()
        .serve(channel -> {
          MEMBERS.add(channel);
          var lines = new LineBasedFrameDecoder(MAX_LINE_BYTES, false, true);
          channel.pipeline().addLast(lines, new NettyChat(batching));
        });
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The promises are void.
  public void channelRead(ChannelHandlerContext context, Object line) {
    if (batching) {
      MEMBERS.write(line, ChannelMatchers.all(), true);
    } else {
      MEMBERS.writeAndFlush(line, ChannelMatchers.all(), true);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    if (batching) MEMBERS.flush();
  }
}
