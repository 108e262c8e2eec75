package dev.spindle.net;

class MemoryConnectionTest extends ConnectionContract {
  @Override
  protected Net.Pair open(Options options) throws Exception {
    return Net.pair(loop, options);
  }
}
