package dev.spindle.tools;

import dev.spindle.net.Callback;
import dev.spindle.net.DatagramEndpoint;
import dev.spindle.net.DatagramGroup;
import dev.spindle.net.Options;
import dev.spindle.sys.Sockets;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "udp-echo", description = "Send each UDP or Unix datagram back.")
final class UdpEchoCommand implements Callable<Integer> {
  @Mixin Hosting hosting = new Hosting();

  @Override
  public Integer call() throws IOException {
    Callback<DatagramEndpoint> echo = endpoint -> endpoint.handle(d -> d.reply(d));
    return hosting.run(
        Sockets.DATAGRAM,
        (loops, socket) -> DatagramGroup.open(loops, socket, Options.DEFAULT, echo)::shutdown);
  }
}
