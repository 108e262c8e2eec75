package dev.spindle.bench.peers;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.activej.eventloop.Eventloop;
import io.activej.http.AsyncServlet;
import io.activej.http.HttpHeaderValue;
import io.activej.http.HttpHeaders;
import io.activej.http.HttpRequest;
import io.activej.http.HttpResponse;
import io.activej.http.HttpServer;
import io.activej.http.loader.IStaticLoader;
import io.activej.promise.Promise;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Executors;

/** The {@link Site} on ActiveJ. The argument is the folder of files. */
record ActiveJHttp(IStaticLoader files) implements AsyncServlet {
  private static final HttpHeaderValue TEXT =
      HttpHeaderValue.ofBytes("text/plain".getBytes(US_ASCII));

  public static void main(String[] args) throws IOException {
    Eventloop loop = Eventloop.builder().withCurrentThread().build();
    var files = IStaticLoader.ofPath(loop, Executors.newSingleThreadExecutor(), Path.of(args[0]));
    HttpServer server =
        HttpServer.builder(loop, new ActiveJHttp(files))
            .withListenAddress(Listening.ANY_PORT)
            .build();
    Site.startClock();
    server.listen();
    Listening.announce(server.getBoundAddresses().getFirst());
    loop.run();
  }

  @Override
  public Promise<HttpResponse> serve(HttpRequest request) {
    String target = request.getPath();
    if (target.equals(Site.PLAINTEXT)) {
      return ok().withHeader(HttpHeaders.CONTENT_TYPE, TEXT).withBody(Site.GREETING).toPromise();
    }
    if (target.startsWith(Site.FILES)) {
      return files.load(target.substring(Site.FILES.length())).map(b -> ok().withBody(b).build());
    }
    return request.loadBody().map(loaded -> ok().withBody(request.takeBody()).build());
  }

  private static HttpResponse.Builder ok() {
    return HttpResponse.ok200().withHeader(HttpHeaders.DATE, Site.date());
  }
}
