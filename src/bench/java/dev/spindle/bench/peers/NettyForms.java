package dev.spindle.bench.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.LineBasedFrameDecoder;

/**
 * Echo on Netty that makes the same objects as {@link SpindleEcho}. The argument is bytes, string
 * or lines.
 */
final class NettyForms extends BatchHandler {
  private final boolean text;

  private NettyForms(boolean text) {
    this.text = text;
  }

  public static void main(String[] args) {
    Netty.epoll().serve(channel -> accept(channel, args[0]));
  }

  private static void accept(Channel channel, String form) {
    if (form.equals("lines")) {
      channel.pipeline().addLast(new LineBasedFrameDecoder(Listening.MAX_LINE_BYTES, false, false));
    }
    channel.pipeline().addLast(new NettyForms(form.equals("string")));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf in = (ByteBuf) message;
    write(
        context,
        text
            ? ByteBufUtil.writeUtf8(context.alloc(), in.toString(UTF_8))
            : Unpooled.wrappedBuffer(ByteBufUtil.getBytes(in)));
    in.release();
  }
}
