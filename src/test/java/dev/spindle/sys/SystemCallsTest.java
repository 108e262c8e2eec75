package dev.spindle.sys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.Probes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SystemCallsTest {
  private final List<Integer> open = new ArrayList<>();
  private final Memory memory = Memory.allocate(4096);
  private final Epoll.Events events = new Epoll.Events(8);
  private int epoll;
  private int near;
  private int far;
  @TempDir Path folder;

  @BeforeEach
  void openPair() throws Exception {
    epoll = own(Epoll.create());
    Descriptors.Pair pair = Sockets.pair(Sockets.STREAM | Sockets.NONBLOCK);
    near = own(pair.first());
    far = own(pair.second());
  }

  @AfterEach
  void closeAll() {
    open.forEach(Descriptors::close);
  }

  private int own(int fd) {
    open.add(fd);
    return fd;
  }

  private int tcp() throws SysException {
    return own(Sockets.socket(Address.Family.IPV4, Sockets.STREAM));
  }

  private int listener() throws SysException {
    int fd = tcp();
    Sockets.bind(fd, Address.loopback(0));
    Sockets.listen(fd, 8);
    return fd;
  }

  private int ready() throws SysException {
    return Epoll.await(epoll, events, 0);
  }

  @Test
  void levelTriggeringRepeatsUntilTheBytesAreRead() throws Exception {
    Epoll.add(epoll, near, Epoll.IN | Epoll.RDHUP, 7);
    Sockets.send(far, memory, 0, 1);
    assertThat(List.of(ready(), ready())).containsExactly(1, 1);
    assertThat(events.bits(0)).isEqualTo(Epoll.IN);
    assertThat(Sockets.recv(near, memory, 0, 9)).isOne();
    assertThat(Sockets.recv(near, memory, 0, 9)).isEqualTo(Descriptors.AGAIN);
    assertThat(ready()).isZero();
    Sockets.shutdown(far, Sockets.SHUT_WR);
    assertThat(ready()).isOne();
    assertThat(events.bits(0)).isEqualTo(Epoll.IN | Epoll.RDHUP);
    assertThat(Sockets.recv(near, memory, 0, 9)).isZero();
  }

  @Test
  void edgeTriggeringReportsEachArrivalOnce() throws Exception {
    Epoll.add(epoll, near, Epoll.IN | Epoll.ET, 7);
    for (int i = 0; i < 2; i++) {
      Sockets.send(far, memory, 0, 1);
      assertThat(List.of(ready(), ready())).containsExactly(1, 0);
    }
  }

  @Test
  void aOneShotIsSilentUntilItIsArmedAgain() throws Exception {
    Epoll.add(epoll, near, Epoll.IN | Epoll.ONESHOT, 7);
    Sockets.send(far, memory, 0, 1);
    assertThat(ready()).isOne();
    Sockets.send(far, memory, 0, 1);
    assertThat(ready()).isZero();
    Epoll.modify(epoll, near, Epoll.IN | Epoll.ONESHOT, 8);
    assertThat(ready()).isOne();
    assertThat(events.token(0)).isEqualTo(8);
  }

  @Test
  void anExclusiveWatchReportsButCannotBeModified() throws Exception {
    Epoll.add(epoll, near, Epoll.OUT | Epoll.EXCLUSIVE, 7);
    assertThat(ready()).isOne();
    assertThatThrownBy(() -> Epoll.modify(epoll, near, Epoll.IN, 7))
        .hasMessageContaining("epoll_ctl: EINVAL");
    Epoll.remove(epoll, near);
    assertThat(ready()).isZero();
  }

  @Test
  void aBatchKeepsAllSixtyFourBitsOfEachToken() throws Exception {
    List<Long> tokens = List.of(-1L, Long.MIN_VALUE, 0x0123456789abcdefL, 0xfedcba9876543210L);
    for (long token : tokens) {
      int fd = own(Descriptors.eventfd());
      Descriptors.increment(fd);
      Epoll.add(epoll, fd, Epoll.IN, token);
    }
    assertThat(IntStream.range(0, ready()).mapToObj(events::token)).hasSameElementsAs(tokens);
    assertThat(IntStream.range(0, 4).map(events::bits)).containsOnly(Epoll.IN);
    assertThatThrownBy(() -> events.token(4)).isInstanceOf(IndexOutOfBoundsException.class);
  }

  @Test
  void everyDescriptorIsCreatedCloseOnExec() throws Exception {
    int listener = listener();
    Sockets.connect(tcp(), Sockets.localAddress(listener));
    own(Sockets.accept(listener, 0).fd());
    own(Descriptors.eventfd());
    own(Descriptors.duplicate(near));
    Descriptors.Pair pipe = Descriptors.pipe();
    own(pipe.first());
    own(pipe.second());
    Message message = new Message();
    message.add(memory, 0, 1);
    message.addDescriptor(pipe.first());
    message.send(far, false);
    message.recv(near, memory, 0, 1, this::own);
    try (OpenFile file = OpenFile.open(Files.createFile(folder.resolve("file")))) {
      List<Integer> all = new ArrayList<>(open);
      all.add(file.descriptor());
      assertThat(all).hasSize(12);
      for (int fd : all) {
        int flags = Integer.parseInt(Probes.field("/proc/self/fdinfo/" + fd, "flags"), 8);
        assertThat(flags & Descriptors.CLOEXEC).as("descriptor %d", fd).isNotZero();
      }
    }
  }

  @Test
  void nonBlockingIsSetClearedAndNotInherited() throws Exception {
    int listener = listener();
    Descriptors.setNonBlocking(listener, true);
    assertThat(Descriptors.isNonBlocking(listener)).isTrue();
    assertThat(Sockets.accept(listener, 0)).isNull();
    int client = tcp();
    assertThat(Sockets.connect(client, Sockets.localAddress(listener))).isTrue();
    Epoll.add(epoll, listener, Epoll.IN, 0);
    Epoll.await(epoll, events, Epoll.FOREVER);
    Sockets.Accepted accepted = Sockets.accept(listener, 0);
    assertThat(Descriptors.isNonBlocking(own(accepted.fd()))).isFalse();
    assertThat(accepted.peer()).isEqualTo(Sockets.localAddress(client));
    Descriptors.setNonBlocking(listener, false);
    assertThat(Descriptors.isNonBlocking(listener)).isFalse();
  }

  @Test
  void aRawOptionIsTheSameAsItsNamedOne() throws Exception {
    int fd = tcp();
    byte[] value = ByteBuffer.allocate(4).order(ByteOrder.nativeOrder()).putInt(77).array();
    Sockets.setRaw(fd, 6, 4, value);
    assertThat(Sockets.get(fd, SocketOption.TCP_KEEPIDLE)).isEqualTo(77);
    assertThat(Sockets.getRaw(fd, 6, 4, 512)).isEqualTo(value);
    assertThatThrownBy(() -> Sockets.setRaw(fd, 6, 9999, value))
        .hasMessageContaining("option 9999 of level 6")
        .hasMessageContaining("ENOPROTOOPT");
    assertThatThrownBy(() -> Sockets.getRaw(fd, 6, 4, 513)).hasMessageContaining("0 to 512 bytes");
    assertThatThrownBy(() -> Sockets.set(fd, SocketOption.TCP_KEEPCNT, -1))
        .hasMessageContaining("set TCP_KEEPCNT to -1");
  }

  @Test
  void anErrorNamesTheCallTheErrnoAndTheAddress() throws Exception {
    Address taken = Sockets.localAddress(listener());
    assertThatThrownBy(() -> Sockets.bind(tcp(), taken))
        .hasMessageStartingWith(
            "cannot bind to " + taken + ": address already in use (bind: EADDRINUSE)")
        .isInstanceOfSatisfying(
            SysException.class, e -> assertThat(e.errno()).isEqualTo(Errno.EADDRINUSE));
    int deaf = tcp();
    Sockets.bind(deaf, Address.loopback(0));
    Address refusing = Sockets.localAddress(deaf);
    assertThatThrownBy(() -> Sockets.connect(tcp(), refusing))
        .hasMessage(
            "cannot connect to " + refusing + ": connection refused (connect: ECONNREFUSED)");
    assertThat(new SysException("try", "call", 4000)).hasMessageContaining("errno 4000");
  }

  @Test
  void aSendAfterShutdownIsAnErrorAndNoSignal() throws Exception {
    Sockets.shutdown(near, Sockets.SHUT_WR);
    assertThatThrownBy(() -> Sockets.send(near, memory, 0, 1)).hasMessageContaining("send: EPIPE");
  }

  @Test
  void thousandsOfRangesGoInOrderAMessageAtATime() throws Exception {
    for (int i = 0; i < memory.size(); i++) memory.buffer().put(i, (byte) (i % 251));
    Memory arrived = Memory.allocate(memory.size());
    Message message = new Message();
    for (int sent = 0, next = 0; sent < memory.size(); sent = next) {
      while (next < memory.size() && message.add(memory, next, 1)) next++;
      assertThat(message.send(far, false)).isEqualTo(next - sent);
      assertThat(Sockets.recv(near, arrived, sent, next - sent)).isEqualTo(next - sent);
    }
    assertThat(arrived.buffer()).isEqualTo(memory.buffer());
  }

  @Test
  void misuseIsRefusedWithTheCause() throws Exception {
    assertThatThrownBy(() -> Memory.of(ByteBuffer.allocate(8)))
        .hasMessageContaining("direct buffer");
    assertThatThrownBy(() -> Memory.allocate(0)).isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> Descriptors.close(-1)).hasMessageContaining("EBADF");
    assertThatThrownBy(() -> Sockets.bind(tcp(), Address.of("localhost", 0)))
        .hasMessageContaining("resolve it first");
    assertThatThrownBy(() -> OpenFile.open(folder)).hasMessageContaining("is a directory");
    try (OpenFile file = OpenFile.open(Files.createFile(folder.resolve("file")))) {
      assertThatThrownBy(() -> Epoll.add(epoll, file.descriptor(), Epoll.IN, 0))
          .hasMessageContaining("regular files");
    }
  }

  @Test
  void aReadOnlyBufferCanBeSentButNotFilled() throws Exception {
    Memory readOnly = Memory.of(ByteBuffer.allocateDirect(8).asReadOnlyBuffer());
    assertThat(Sockets.send(far, readOnly, 0, 8)).isEqualTo(8);
    assertThatThrownBy(() -> Sockets.recv(near, readOnly, 0, 8))
        .isInstanceOf(ReadOnlyBufferException.class);
    assertThatThrownBy(() -> Descriptors.read(near, readOnly, 0, 8))
        .isInstanceOf(ReadOnlyBufferException.class);
  }

  @Test
  void aSliceIsFilledInPlaceWhateverItsLimit() throws Exception {
    ByteBuffer whole = ByteBuffer.allocateDirect(16);
    Memory slice = Memory.of(whole.slice(4, 8));
    slice.buffer().flip();
    memory.buffer().put(0, (byte) 9);
    Sockets.send(far, memory, 0, 1);
    assertThat(Sockets.recv(near, slice, 2, 6)).isOne();
    assertThat(whole.get(6)).isEqualTo((byte) 9);
  }

  @ParameterizedTest
  @CsvSource({"-1,1", "0,-1", "0,4097", "4096,1", "2147483647,2147483647", "1,2147483647"})
  void aRangeOutsideTheMemoryNeverReachesTheKernel(int offset, int length) {
    List<Callable<?>> calls =
        List.of(
            () -> Sockets.recv(near, memory, offset, length),
            () -> Sockets.peek(near, memory, offset, length),
            () -> Sockets.send(near, memory, offset, length),
            () -> Descriptors.read(near, memory, offset, length),
            () -> Descriptors.write(near, memory, offset, length),
            () -> new Message().add(memory, offset, length),
            () -> new Message().recv(near, memory, offset, length, this::own));
    for (Callable<?> call : calls) {
      assertThatThrownBy(call::call).isInstanceOf(IndexOutOfBoundsException.class);
    }
  }
}
