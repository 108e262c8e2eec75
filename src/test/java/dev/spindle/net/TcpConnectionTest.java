package dev.spindle.net;

import dev.spindle.sys.Address;

class TcpConnectionTest extends ConnectionContract {
  @Override
  protected Net.Pair open(Options options) throws Exception {
    return connect(Address.loopback(0), options);
  }
}
