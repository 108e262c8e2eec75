package dev.spindle.sys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressTest {
  @Property(seed = "1", tries = 300)
  void ipv4AgreesWithTheJdk(@ForAll int bits, @ForAll @IntRange(max = 65535) int port)
      throws Exception {
    InetAddress jdk = InetAddress.getByAddress(ByteBuffer.allocate(4).putInt(bits).array());
    Address address = assertAgrees(jdk, jdk.getHostAddress(), port);
    assertThat(address).hasToString(jdk.getHostAddress() + ":" + port);
    assertThat(address.ipv4Bits()).isEqualTo(bits);
    assertThat(Address.parse("[::ffff:" + jdk.getHostAddress() + "]:" + port)).isEqualTo(address);
  }

  @Property(seed = "2", tries = 500)
  void ipv6AgreesWithTheJdk(@ForAll long seed, @ForAll @IntRange(max = 3) int scope)
      throws Exception {
    Random random = new Random(seed);
    ByteBuffer bits = ByteBuffer.allocate(16);
    while (bits.hasRemaining()) {
      bits.putChar((char) (random.nextBoolean() ? 0 : random.nextInt(0xffff)));
    }
    InetAddress jdk = Inet6Address.getByAddress(null, bits.array(), scope == 0 ? -1 : scope);
    Address address = assertAgrees(jdk, "[" + jdk.getHostAddress() + "]", random.nextInt(65536));
    assertThat(address.toInet().getAddress().getHostAddress()).isEqualTo(jdk.getHostAddress());
  }

  private static Address assertAgrees(InetAddress jdk, String host, int port) throws Exception {
    Address address = Address.parse(host + ":" + port);
    assertThat(address).isEqualTo(Address.of(new InetSocketAddress(jdk, port)));
    assertThat(address.toInet()).isEqualTo(new InetSocketAddress(jdk, port));
    assertThat(Address.parse(address.toString())).isEqualTo(address).hasSameHashCodeAs(address);
    byte[] struct = Sockaddr.encode(address);
    assertThat(Sockaddr.decode(struct, struct.length)).isEqualTo(address);
    return address;
  }

  @ParameterizedTest
  @CsvSource({
    "7000, 127.0.0.1:7000",
    "' :0 ', 127.0.0.1:0",
    "localhost:80, localhost:80",
    "[::]:1, [::]:1",
    "[2001:DB8:0:0:1:0:0:1]:1, [2001:db8::1:0:0:1]:1",
    "[1:0:0:2:0:0:0:3]:1, [1:0:0:2::3]:1",
    "[1:0:2:3:4:5:6:7]:1, [1:0:2:3:4:5:6:7]:1",
    "[1:0:0:0:0:0:0:0]:1, [1::]:1",
    "[fe80::1%0]:1, [fe80::1]:1",
    "unix:/a b, unix:/a b",
    "unix:@name, unix:@name"
  })
  void whatPeopleWriteIsPrintedInOneForm(String given, String printed) {
    assertThat(Address.parse(given)).hasToString(printed);
  }

  @ParameterizedTest
  @CsvSource({
    "'', HOST:PORT",
    "localhost, HOST:PORT",
    "[::1], HOST:PORT",
    "-1, HOST:PORT",
    "65536, 65535",
    "a:99999999999999999999, 65535",
    "::1:80, brackets",
    "http://a:80, scheme",
    "1.2.3:80, four numbers",
    "256.0.0.1:80, four numbers",
    "010.0.0.1:80, leading zeros",
    "[1.2.3.4]:80, not an IPv6",
    "[:::]:80, not an IPv6",
    "a b:80, host name",
    "unix:, 1 to 107"
  })
  void aMistakeIsRefusedWithTheReason(String given, String reason) {
    assertThatThrownBy(() -> Address.parse(given))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void controlCharactersNeverReachALogLine() {
    assertThat(Address.unix("@a\nb")).hasToString("unix:@a\\x0ab");
    assertThatThrownBy(() -> Address.parse("a\nb:1")).hasMessageNotContaining("\n");
  }
}
