package dev.spindle.tools.examples;

import dev.spindle.codec.Decoder;
import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.Net;
import dev.spindle.net.Options;
import dev.spindle.process.Host;
import dev.spindle.sys.Address;

/** Two worker processes that answer each line with their process id. */
public class WorkerServer {
  public static void main(String[] args) throws Exception {
    String pid = ProcessHandle.current().pid() + "\n";
    Callback<Connection> serve =
        c -> c.handle(Decoder.lines(1024).handler((peer, line) -> peer.write(pid)));

    Host.on(Address.parse(args[0]))
        .processes(2)
        .onReady(address -> System.out.println("listening on " + address))
        .run((loops, socket) -> Net.listen(loops, socket, Options.DEFAULT, serve)::shutdown);
  }
}
