package dev.spindle.bench.peers;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.DefaultFileRegion;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpHeadersFactory;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import io.netty.util.ReferenceCountUtil;
import java.io.File;

/** The {@link Site} on Netty, with bodies streamed and files sent by sendfile from the argument. */
final class NettyHttp extends BatchHandler {
  private static final int MAX_CHUNK_BYTES = 64 * 1024;
  private static final HttpHeadersFactory UNCHECKED_HEADERS =
      DefaultHttpHeadersFactory.headersFactory().withValidation(false);
  private static final ByteBuf GREETING =
      Unpooled.unreleasableBuffer(Unpooled.directBuffer().writeBytes(Site.GREETING));
  private static final AsciiString GREETING_LENGTH =
      AsciiString.of(String.valueOf(Site.GREETING.length));

  private final File root;
  private boolean echoing;

  private NettyHttp(File root) {
    this.root = root;
  }

  public static void main(String[] args) {
    File root = new File(args[0]);
    HttpDecoderConfig config = new HttpDecoderConfig().setMaxChunkSize(MAX_CHUNK_BYTES);
    Site.startClock();
    Netty.epoll()
        .serve(c ->
            c.pipeline()
                .addLast(
                    new HttpResponseEncoder(),
                    new HttpRequestDecoder(config),
                    new NettyHttp(root)));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (message instanceof HttpRequest request) {
      respond(context, request);
    } else if (echoing) {
      write(context, message);
    } else {
      ReferenceCountUtil.release(message);
    }
  }

  private void respond(ChannelHandlerContext context, HttpRequest request) {
    String target = request.uri();
    echoing = false;
    if (target.equals(Site.PLAINTEXT)) {
      write(context, greeting());
    } else if (target.startsWith(Site.FILES)) {
      File file = new File(root, new File(target).getName());
      long length = file.length();
      write(context, head(length));
      write(context, new DefaultFileRegion(file, 0, length));
      write(context, LastHttpContent.EMPTY_LAST_CONTENT);
    } else {
      echoing = true;
      write(context, head(HttpUtil.getContentLength(request, 0L)));
    }
  }

  private static HttpResponse greeting() {
    return new DefaultFullHttpResponse(
        HttpVersion.HTTP_1_1,
        HttpResponseStatus.OK,
        GREETING.duplicate(),
        headers(HttpHeaderValues.TEXT_PLAIN, GREETING_LENGTH),
        EmptyHttpHeaders.INSTANCE);
  }

  private static HttpResponse head(long length) {
    HttpHeaders headers = headers(HttpHeaderValues.APPLICATION_OCTET_STREAM, Long.toString(length));
    return new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, headers);
  }

  private static HttpHeaders headers(CharSequence type, CharSequence length) {
    return UNCHECKED_HEADERS
        .newHeaders()
        .add(HttpHeaderNames.CONTENT_TYPE, type)
        .add(HttpHeaderNames.CONTENT_LENGTH, length)
        .add(HttpHeaderNames.DATE, new AsciiString(Site.date(), false));
  }
}
