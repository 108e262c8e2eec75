package dev.spindle.bench.peers;

import dev.spindle.buffer.Input;
import dev.spindle.fiber.BlockingConnection;
import dev.spindle.fiber.Fibers;
import dev.spindle.loop.Loop;
import dev.spindle.net.Callback;
import dev.spindle.net.Connection;
import dev.spindle.net.ConnectionException;
import dev.spindle.net.Handler;
import dev.spindle.net.Net;
import dev.spindle.sys.Address;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Does what {@link ThreadGateway} does, on one loop. Its arguments are {@code callbacks} or {@code
 * fibers}, and the service's port.
 */
record LoopGateway(Loop loop, Address service) {
  /** Takes the service's reply to a client. */
  private record Reply(Connection client) implements Handler {
    @Override
    public void onData(Connection call, Input in) {
      client.write(in);
    }

    @Override
    public void onClose(Connection call, @Nullable ConnectionException failure) {
      Handler.super.onClose(call, failure);
      client.close();
    }
  }

  public static void main(String[] args) throws IOException {
    boolean fibers = args[0].equals("fibers");
    if (fibers) Fibers.checkSupported();
    try (Loop loop = Loop.open()) {
      var gateway = new LoopGateway(loop, Address.parse("127.0.0.1:" + args[1]));
      Callback<Connection> onAccept =
          fibers ? c -> Fibers.serve(c, gateway::serve) : c -> c.handle(gateway::onData);
      var listener = Net.listen(loop, Address.parse("127.0.0.1:0"), onAccept);
      System.out.println("listening on " + listener.address());
      loop.run();
    }
  }

  private void onData(Connection client, Input in) {
    if (in.size() < SlowService.REQUEST_BYTES) return;
    Connection call = Net.connect(loop, service);
    call.handle(new Reply(client));
    call.write(in);
  }

  private void serve(BlockingConnection client) throws IOException {
    byte[] request = client.inputStream().readNBytes(SlowService.REQUEST_BYTES);
    try (var call = BlockingConnection.connect(loop, service)) {
      call.write(request);
      client.write(call.inputStream().readNBytes(SlowService.REQUEST_BYTES + 1));
    }
  }
}
