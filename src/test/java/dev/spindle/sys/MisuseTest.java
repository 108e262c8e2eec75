package dev.spindle.sys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.Probes;
import java.lang.foreign.Arena;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Wrong uses of the system calls that could reach memory or descriptors of others. */
class MisuseTest {
  private final Memory memory = Memory.allocate(4096);
  private final Message message = new Message();
  private int near;
  private int far;

  @BeforeEach
  void openPair() throws Exception {
    Descriptors.Pair pair = Sockets.pair(Sockets.DATAGRAM | Sockets.NONBLOCK);
    near = pair.first();
    far = pair.second();
  }

  @AfterEach
  void closePair() {
    Descriptors.close(near);
    Descriptors.close(far);
  }

  @Test
  void anOptionThatCountsInInstructionsDoesNotOverrunTheStack() throws Exception {
    int attachOrGetFilter = 26;
    short instructions = 512;
    ByteBuffer code = memory.buffer().order(ByteOrder.nativeOrder());
    // Each one is "accept the whole packet".
    for (int i = 0; i < instructions; i++) code.putShort((short) 6).putShort((short) 0).putInt(-1);
    ByteBuffer program = ByteBuffer.allocate(16).order(ByteOrder.nativeOrder());
    program.putShort(0, instructions).putLong(8, memory.source(0, 0));
    Sockets.setRaw(near, Sockets.SOL_SOCKET, attachOrGetFilter, program.array());
    Reference.reachabilityFence(memory);
    byte[] got = Sockets.getRaw(near, Sockets.SOL_SOCKET, attachOrGetFilter, instructions);
    assertThat(ByteBuffer.wrap(got)).isEqualTo(code.slice(0, instructions));
  }

  @Test
  void memoryThatIsFreedAfterItWasAddedIsNotSent() throws Exception {
    SendBatch batch = new SendBatch();
    Memory freed;
    try (Arena arena = Arena.ofConfined()) {
      freed = Memory.of(arena.allocate(64).asByteBuffer());
      message.add(freed, 0, 64);
      batch.add(new Envelope(), freed, 0, 64, 64, new int[0]);
    }
    assertThatThrownBy(() -> message.send(near, false)).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> batch.send(near)).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> Sockets.recv(far, freed, 0, 64))
        .isInstanceOf(IllegalStateException.class);
    assertThat(Sockets.recv(far, memory, 0, 64)).isEqualTo(Descriptors.AGAIN);
    assertThat(batch.send(near)).isZero();
  }

  @Test
  void discardTouchesOnlyItsOwnPagesAndLeavesThemUsable() throws Exception {
    List<Memory> neighbours = new ArrayList<>();
    for (int size : new int[] {1, 4095, 4097, 1, 4096, 1}) {
      neighbours.add(Memory.allocate(size));
      neighbours.getLast().buffer().put(0, (byte) 7);
    }
    for (Memory each : neighbours) {
      Memory.of(each.buffer()).discard();
      assertThat(each.buffer().get(0)).isEqualTo((byte) 7);
      each.discard();
      assertThat(each.buffer().get(0)).isZero();
      assertThat(Sockets.send(near, each, 0, each.size())).isEqualTo(each.size());
    }
  }

  private void passThreeDescriptors() throws SysException {
    message.add(memory, 0, 1);
    for (int i = 0; i < 3; i++) message.addDescriptor(near);
    message.send(near, false);
  }

  @Test
  void descriptorsWithNoByteAreRefusedAndNotLost() throws Exception {
    message.addDescriptor(near);
    message.add(memory, 0, 0);
    assertThatThrownBy(() -> message.send(near, false)).hasMessageContaining("need a byte");
    passThreeDescriptors();
    List<Integer> taken = new ArrayList<>();
    message.recv(far, memory, 0, 1, taken::add);
    taken.forEach(Descriptors::close);
    assertThat(taken).hasSize(3);
  }

  @Test
  void aTakerOfDescriptorsThatThrowsLeaksNoneOfTheRest() throws Exception {
    var before = Probes.descriptors();
    passThreeDescriptors();
    assertThatThrownBy(() -> message.recv(far, memory, 0, 1, null))
        .isInstanceOf(NullPointerException.class);
    assertThatThrownBy(() ->
            message.recv(
                far,
                memory,
                0,
                1,
                fd -> {
                  Descriptors.close(fd);
                  throw new ArithmeticException();
                }))
        .isInstanceOf(ArithmeticException.class);
    assertThat(before).containsAllEntriesOf(Probes.descriptors());
  }

  @Test
  void aTakerOfDescriptorsMayUseTheSameMessage() throws Exception {
    passThreeDescriptors();
    List<Integer> taken = new ArrayList<>();
    message.recv(
        far,
        memory,
        0,
        1,
        fd -> {
          taken.add(fd);
          message.addDescriptor(far);
          message.addDescriptor(far);
        });
    assertThat(taken).hasSize(3).doesNotHaveDuplicates().doesNotContain(far);
    taken.forEach(Descriptors::close);
  }

  @Test
  void aBatchWithNoRoomIsRefusedAndNotEmptyForEver() {
    assertThatThrownBy(() -> new ReceiveBatch().receive(far, 0))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void aClosedTrapGivesNoDescriptor() throws Exception {
    SignalTrap trap = SignalTrap.open(Signal.WINCH);
    trap.close();
    assertThatThrownBy(trap::descriptor).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void anAddressWithNoFileIsNotTakenForTheNameOfOne() {
    for (Address address : List.of(Address.loopback(1), Address.unix("@name"))) {
      assertThatThrownBy(() -> SocketFiles.unlink(address))
          .isInstanceOf(IllegalArgumentException.class);
    }
  }
}
