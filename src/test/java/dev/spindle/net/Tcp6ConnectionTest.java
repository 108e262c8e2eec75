package dev.spindle.net;

import dev.spindle.sys.Address;

class Tcp6ConnectionTest extends ConnectionContract {
  @Override
  protected Net.Pair open(Options options) throws Exception {
    return connect(Address.parse("[::1]:0"), options);
  }
}
