package dev.spindle.net;

import dev.spindle.sys.Address;

class UnixConnectionTest extends ConnectionContract {
  @Override
  protected Net.Pair open(Options options) throws Exception {
    return connect(Address.unix(folder + "/socket"), options);
  }

  @Override
  protected boolean carriesResets() {
    return false;
  }
}
