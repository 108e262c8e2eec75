package dev.spindle.bench.peers;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.socket.DatagramPacket;

/** UDP echo on Netty. The argument is "default", or "tuned" for recvmmsg and sendmmsg. */
final class NettyUdpEcho extends BatchHandler {
  private static final int DATAGRAM_BYTES = 2048;
  private static final int BATCH = 64;

  public static void main(String[] args) {
    Bootstrap bootstrap =
        new Bootstrap()
            .group(new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory()))
            .channel(EpollDatagramChannel.class)
            .handler(new NettyUdpEcho());
    if (args[0].equals("tuned")) {
      // Netty uses recvmmsg when a buffer holds several datagrams, and sendmmsg when a flush does.
      bootstrap
          .option(EpollChannelOption.MAX_DATAGRAM_PAYLOAD_SIZE, DATAGRAM_BYTES)
          .option(
              ChannelOption.RECVBUF_ALLOCATOR,
              new FixedRecvByteBufAllocator(BATCH * DATAGRAM_BYTES));
    }
    Listening.announce(
        bootstrap.bind(Listening.ANY_PORT).syncUninterruptibly().channel().localAddress());
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    DatagramPacket packet = (DatagramPacket) message;
    write(context, new DatagramPacket(packet.content(), packet.sender()));
  }
}
