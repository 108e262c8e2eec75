package dev.spindle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.Probes;
import dev.spindle.support.Child;
import dev.spindle.sys.Descriptors;
import dev.spindle.sys.Memory;
import dev.spindle.sys.Message;
import dev.spindle.sys.Sockets;
import dev.spindle.sys.SysException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** HotSpot swallows SIGPIPE, so only a tracer can see it. */
class SigpipeTest {
  @Test
  void aSendToAPeerThatHasGoneRaisesNoSignal() throws Exception {
    List<String> command = Child.javaCommand(Sends.class.getName());
    try (Child traced =
        Probes.under(command, "strace", "-f", "--seccomp-bpf", "-e", "trace=sendto,sendmsg")) {
      traced.succeed();
      assertThat(traced.err().lines().filter(line -> line.contains("EPIPE"))).hasSize(2);
      assertThat(traced.err()).doesNotContain("SIGPIPE");
    }
  }

  static final class Sends {
    public static void main(String[] args) throws Exception {
      Descriptors.Pair pair = Sockets.pair(Sockets.STREAM);
      Descriptors.close(pair.second());
      Memory one = Memory.allocate(1);
      Message message = new Message();
      message.add(one, 0, 1);
      try {
        Sockets.send(pair.first(), one, 0, 1);
      } catch (SysException _) {
        // The trace has it.
      }
      try {
        message.send(pair.first(), false);
      } catch (SysException _) {
        // The trace has it.
      }
    }
  }
}
